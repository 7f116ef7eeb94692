//! The macros of Warpwise. Use them through `warpwise_gpu`.

mod atomic;
mod broadcast;
mod handle;
mod kernel;
mod options;
mod parameter;

use proc_macro::TokenStream;

/// Makes a function a kernel, which runs once for each thread of a grid.
///
/// The name becomes a handle with a typed `launch` method on the host. The function itself is
/// `name::call`.
///
/// | Parameter | The host passes |
/// |---|---|
/// | `T` | a value |
/// | `&[T]` | `&array` |
/// | `&[Atomic<T>]`, `&[Cell<T>]` | `&mut array` |
/// | `&[SharedAtomic<T>]`, `&[SharedCell<T>]` | the length |
/// | `&[SharedAtomic<T>; N]`, `&[SharedCell<T>; N]`, `Thread`, `Cooperative` | nothing |
///
/// | Option | Meaning |
/// |---|---|
/// | `T = [f32, u8]` | Instantiates type parameter `T` for these types |
/// | `T = Float` | The same for every `Float`, `Integer`, `Number` or `Scalar` |
/// | `max_threads = 512` | The largest block. The compiler keeps registers few enough for it |
/// | `threads = 256` | The only block size. Collectives are faster when they know it |
/// | `min_blocks = 2` | With either: that many such blocks must fit a multiprocessor |
/// | `precompile` | Also ships machine code for sm_90, so the first launch compiles nothing |
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    finish(handle::Handle::parse(options, function).and_then(|handle| kernel::expand(&handle)))
}

/// Makes a function run once for each element of its arguments, broadcast against each other.
///
/// The name becomes a handle with typed `map`, `map_into`, `update` and `for_each` methods on the
/// host. The function itself is `name::call`. It returns nothing, a value, or a tuple of values.
///
/// | Parameter | The host passes |
/// |---|---|
/// | `T` | `&array` or a view, for one element at a time; or a plain value |
/// | `&[T]` | `&array`, whole |
/// | `&[Atomic<T>]`, `&[Cell<T>]` | `&mut array`, whole |
/// | `Position<N>` | nothing |
///
/// Type parameters and `precompile` are as for [`macro@kernel`].
#[proc_macro_attribute]
pub fn broadcast(options: TokenStream, function: TokenStream) -> TokenStream {
    finish(handle::Handle::parse(options, function).and_then(|handle| broadcast::expand(&handle)))
}

/// Makes an assignment to an `Atomic` one atomic operation.
///
/// It takes `cell += v` with any assignment operator, `cell = cell + v` with any binary operator or
/// with `.min(v)`, `.max(v)`, `.minimum(v)` or `.maximum(v)`, and the plain store `cell = v`. The
/// cell and the operand are each evaluated once.
#[proc_macro]
pub fn atomic(assignment: TokenStream) -> TokenStream {
    finish(syn::parse(assignment).and_then(|assignment| atomic::expand(&assignment)))
}

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}
