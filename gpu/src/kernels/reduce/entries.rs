//! The kernels of each reduction, and the element types that they are built for.
//!
//! Each listed type adds to every application's build time. So a type that is not listed runs as a
//! listed one of its size, on the same bits.

use super::engine::reduce;
use super::plan::{Plan, VECTOR_LINES};
use super::reduction::{Extremum, Locate, Multiply, ScaledTotal, Total, WideMean, WideTotal};
use crate::launch::{Kernel, Listed, Pair, Slice, Value};
use crate::prelude::*;
use crate::reduce::Reduction;
use crate::reduce::assignment::THREADS;
use crate::reduce::merge::Scratch;
use crate::shaped::fixed::Skip;
use crate::signature::Named;

type Partial<R, T> = <R as Reduction<T>>::State;
type ScratchArguments<V> = Pair<Slice<Cell<V>>, Pair<Slice<Atomic<u32>>, Skip<()>>>;
type Outputs<R, T> =
    Pair<Slice<Cell<<R as Reduction<T>>::Output>>, ScratchArguments<Partial<R, T>>>;
type Arguments<R, T> = Named<(), Pair<Value<Plan>, Pair<Value<R>, Pair<Slice<T>, Outputs<R, T>>>>>;

/// A reduction that has kernels for elements of `T`. There are two, because a partial for each line
/// of a vector takes many more registers.
pub trait Kernels<T>: Reduction<T> {
    type Along: Kernel<(T,), Arguments = Arguments<Self, T>>;
    type Across: Kernel<(T,), Arguments = Arguments<Self, T>>;
    const ALONG: Self::Along;
    const ACROSS: Self::Across;
}

/// `min_blocks` is as many blocks as fit a multiprocessor without spills, which would cost more
/// than another block gains.
macro_rules! kernels {
    ($($name:ident: $reduction:ident for $types:tt;)*) => {$(
        pub mod $name {
            use super::*;

            kernels!(@ along, $reduction, $types, 1, min_blocks = 4);
            kernels!(@ across, $reduction, $types, VECTOR_LINES, min_blocks = 2);

            impl<T: Scalar + Listed<along, 0> + Listed<across, 0>> Kernels<T> for $reduction
            where
                Self: Reduction<T>,
            {
                type Along = along;
                type Across = across;
                const ALONG: along = along;
                const ACROSS: across = across;
            }
        }
    )*};
    (@ $name:ident, $reduction:ident, $types:tt, $lines:tt, min_blocks = $blocks:literal) => {
        #[kernel(T = $types, threads = 256, min_blocks = $blocks, __unnamed)]
        #[inline(always)]
        pub fn $name<T: Scalar>(
            thread: Thread,
            plan: Plan,
            reduction: $reduction,
            input: &[T],
            output: &[Cell<<$reduction as Reduction<T>>::Output>],
            block_partials: &[Cell<Partial<$reduction, T>>],
            tickets: &[Atomic<u32>],
            thread_partials: &[SharedCell<Partial<$reduction, T>>; THREADS],
        ) where
            $reduction: Reduction<T>,
        {
            let scratch = Scratch { block_partials, tickets, thread_partials };
            reduce::<T, _, $lines>(thread, reduction, &plan, input, output, scratch);
        }
    };
}

kernels! {
    total: Total for [u8, i8, u16, i16, u32, i32, u64, f16, bf16, f32, f64];
    product: Multiply for [u8, i8, u16, i16, u32, i32, u64, f16, bf16, f32, f64];
    scaled_total: ScaledTotal for [f16, bf16, f32];
    wide_total: WideTotal for [f32];
    wide_mean: WideMean for [u32, i32, u64, i64];
    extreme: Extremum for [u8, u16, u32, u64, f16, f32, f64];
    locate: Locate for [u8, u16, u32, u64, f16, f32, f64];
}
