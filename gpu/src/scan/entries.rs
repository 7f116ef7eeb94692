//! The kernels of a scan, and the macro that builds them for a reduction.

use super::plan::Plan;
use super::prefix::{Prefixes, STATES};
use super::tile::{TILE_WORDS, Tile};
use super::{lines, segments};
use crate::launch::{Pair, Slice, UnsafeKernel, Value};
use crate::prelude::*;
use crate::reduce::Reduction;
use crate::shaped::fixed::Skip;
use crate::signature::Named;
use core::marker::PhantomData;

type Scratch = Pair<Slice<Atomic<u64>>, Skip<Skip<Skip<()>>>>;
type Arrays<T, U> = Pair<Slice<T>, Pair<Slice<u64>, Pair<Slice<Cell<U>>, Scratch>>>;
type Arguments<R, T> =
    Named<(), Pair<Value<Plan>, Pair<Value<R>, Arrays<T, <R as Reduction<T>>::Output>>>>;

/// What [`scan_kernels!`](crate::scan_kernels!) implements.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no kernels to scan `{T}`",
    note = "put `warpwise_gpu::scan_kernels!({Self} for [{T}]);` beside it"
)]
pub trait ScanKernels<T>: Reduction<T> {
    type Lines: UnsafeKernel<(T,), Arguments = Arguments<Self, T>>;
    type Segments: UnsafeKernel<(T,), Arguments = Arguments<Self, T>>;
    const LINES: Self::Lines;
    const SEGMENTS: Self::Segments;
}

/// A [`Reduction`] that arrays of `T` can be scanned with, because [`scan_kernels!`](crate::scan_kernels!)
/// has named it. The example is there.
pub trait Scan<T>: ScanKernels<T> {}

impl<T, R: ScanKernels<T>> Scan<T> for R {}

/// Builds the kernels with which a [`Reduction`] scans arrays of the listed types, and reduces their
/// segments: `scan_kernels!(MyReduction for [f32, f64])`. Put it in the kernel crate. If the reduction is its
/// own element, list it by a path: `Affine for [self::Affine]`.
///
/// A scan keeps the elements in order, so `merge` must be associative but need not commute. An element,
/// a state and a result may each have up to 128 bytes.
///
/// ```
/// use warpwise_gpu::bytemuck::{Pod, Zeroable};
/// use warpwise_gpu::reduce::Reduction;
///
/// /// The recurrence `y = a * y + b` from `y = 0`, for elements `[a, b]`.
/// #[derive(Clone, Copy, Pod, Zeroable)]
/// #[bytemuck(crate = "warpwise_gpu::bytemuck")]
/// #[repr(C)]
/// pub struct Recurrence;
///
/// impl Reduction<[f32; 2]> for Recurrence {
///     type State = [f32; 2];
///     type Output = f32;
///
///     fn identity(self) -> [f32; 2] {
///         [1.0, 0.0]
///     }
///     fn map(self, step: [f32; 2]) -> [f32; 2] {
///         step
///     }
///     fn merge(self, [a, b]: [f32; 2], [c, d]: [f32; 2]) -> [f32; 2] {
///         [c * a, c * b + d]
///     }
///     fn finish(self, [_, y]: [f32; 2]) -> f32 {
///         y
///     }
/// }
///
/// warpwise_gpu::scan_kernels!(Recurrence for [[f32; 2]]);
///
/// let device = warpwise::Device::cpu();
/// let steps = device.array(&[[0.5, 8.0], [0.5, 1.0], [2.0, 0.0]], [3])?;
/// assert_eq!(steps.scan(Recurrence, 0)?.to_vec()?, [8.0, 5.0, 10.0]);
/// assert_eq!(steps.exclusive_scan(Recurrence, 0)?.to_vec()?, [0.0, 8.0, 5.0]);
/// let offsets = device.array(&[0, 1, 3], [3])?;
/// assert_eq!(steps.reduce_segments(Recurrence, &offsets)?.to_vec()?, [8.0, 2.0]);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[macro_export]
macro_rules! scan_kernels {
    ($reduction:ident for $types:tt) => {
        $crate::scan_kernels!(@ $reduction for $types);
    };
    // The built-in scans call this form, to limit their registers.
    (@ $reduction:ident for $types:tt $(, min_blocks = $blocks:literal)?) => {
        const _: () = {
            type __Reduction = $reduction;
            // The kernels take the reduction's name, which their failures then give.
            const _: () = {
                use $crate as warpwise_gpu;
                use warpwise_gpu::__private::{Listed as __Listed, scan as __scan};
                use warpwise_gpu::reduce::Reduction as __Reduces;

                /// # Safety
                /// As for `scan::run`.
                #[warpwise_gpu::kernel(SEGMENTED = [false, true], __T = $types, threads = 256, $(min_blocks = $blocks,)? __unnamed)]
                #[inline(always)]
                pub unsafe fn $reduction<const SEGMENTED: bool, __T: warpwise_gpu::Element>(
                    thread: warpwise_gpu::Thread,
                    plan: __scan::Plan,
                    reduction: __Reduction,
                    input: &[__T],
                    offsets: &[u64],
                    output: &[warpwise_gpu::Cell<<__Reduction as __Reduces<__T>>::Output>],
                    scratch: &[warpwise_gpu::Atomic<u64>],
                    tile: &[warpwise_gpu::SharedCell<u128>; __scan::TILE_WORDS],
                    states: &[warpwise_gpu::SharedCell<<__Reduction as __Reduces<__T>>::State>; __scan::STATES],
                    words: &[warpwise_gpu::SharedCell<u32>; __scan::WORDS],
                ) where
                    __Reduction: __Reduces<__T>,
                {
                    let (arrays, shared) = ((input, offsets, output, scratch), (tile, states, words));
                    // SAFETY: the caller's promise.
                    unsafe { __scan::run::<_, _, SEGMENTED>(thread, &plan, reduction, arrays, shared) }
                }

                impl<__T: warpwise_gpu::Element + __Listed<$reduction<false>, 0>> __scan::ScanKernels<__T> for __Reduction
                where
                    Self: __Reduces<__T>,
                {
                    type Lines = $reduction<false>;
                    type Segments = $reduction<true>;
                    const LINES: Self::Lines = $reduction;
                    const SEGMENTS: Self::Segments = $reduction;
                }
            };
        };
    };
}

/// A flag for each state, and the tile's number.
pub const WORDS: usize = STATES + 1;

type Global<'a, T, U> = (&'a [T], &'a [u64], &'a [Cell<U>], &'a [Atomic<u64>]);
type Shared<'a, S> =
    (&'a [SharedCell<u128>; TILE_WORDS], &'a [SharedCell<S>; STATES], &'a [SharedCell<u32>; WORDS]);

/// The whole of one thread. If a line has several tiles, `scratch` is zeroed, and holds the counter that
/// hands them out and then the published states.
///
/// # Safety
/// The grid has a block for each of the plan's tiles. Its lines lie in `input`, and without `SEGMENTED`
/// in `output`.
#[inline(always)]
pub unsafe fn run<T: Element, R: Reduction<T>, const SEGMENTED: bool>(
    thread: Thread,
    plan: &Plan,
    reduction: R,
    (input, offsets, output, scratch): Global<T, R::Output>,
    (memory, states, [cuts @ .., ticket]): Shared<R::State>,
) {
    let (mut number, mut slots) = (thread.block().index() as u32, scratch);
    if let [counter, published @ ..] = scratch {
        if thread.in_block() == 0 {
            ticket.set(counter.fetch_add(1) as u32);
        }
        thread.block().sync();
        (number, slots) = (ticket.get(), published);
    }
    let tile = Tile::new(thread, plan, number, memory);
    let prefixes = Prefixes::<T, R, SEGMENTED> {
        thread,
        reduction,
        slots,
        states,
        cuts,
        element: PhantomData,
    };
    // SAFETY: the caller's promise.
    unsafe { tile.load(input) };
    if SEGMENTED {
        segments::reduce(&tile, &prefixes, offsets, output);
    } else {
        lines::scan(&tile, &prefixes);
        // SAFETY: the caller's promise.
        unsafe { tile.store(output) };
    }
}
