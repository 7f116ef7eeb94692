//! Parameters that have a shape or several parts.
//!
//! A function takes each of these by reference, so that none can outlive its launch. What the host
//! sends in its place is a plain `Copy` struct, the *argument*, from which each thread makes it.

#[allow(missing_docs)]
pub(crate) mod fields;
#[allow(missing_docs)]
pub(crate) mod fixed;
pub(crate) mod tensor;
pub(crate) mod window;

/// A type that a function may take as `&Self`.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `&{Self}`",
    note = "take it by value, or take a slice, an array, a `Tensor`, a `Window`, or a struct \
            with `#[derive(Fields)]`"
)]
pub trait Borrowed {
    /// What the host sends for it.
    type Argument: Copy;
}

/// Panics unless `index` is below the `len` of `axis`.
#[inline(always)]
#[track_caller]
fn check_index(axis: usize, index: usize, len: usize) {
    if index >= len {
        out_of_bounds(axis, index, len);
    }
}

/// It takes only scalars. A reference would put the index on the kernel's stack, and a kernel with a
/// stack cannot have its accesses marked as global.
#[cold]
#[inline(never)]
#[track_caller]
fn out_of_bounds(axis: usize, index: usize, len: usize) -> ! {
    panic!("index out of bounds: axis {axis} has length {len} but the index is {index}")
}
