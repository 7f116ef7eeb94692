//! Reductions along an axis or over everything, in one launch and in a fixed order.
//!
//! The input is a set of lines. A block takes some lines side by side, with the rest of its threads
//! along each, and `down` blocks share those lines. The last of them to finish combines what they
//! all left.

mod combine;
mod fold;
mod read;

pub use fold::Partial;

use crate::arch::no_hoist;
use crate::prelude::*;
use crate::unroll::unroll;
use crate::walk::{AXES, Divisor, Walk};
use combine::{Scratch, Seat, combine};
use fold::{Extreme, Fold, Locate, Mean, Product, ScaledMean, Sum};
use read::Reader;

pub const THREADS: usize = 256;
/// The lines of a vector that runs across lines.
pub const LANES: usize = 4;

/// How far one step moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Step {
    /// In the input's memory, in elements.
    pub input: i64,
    /// In the output, or when all is reduced, in the input's row-major order.
    pub index: i64,
}

impl Step {
    #[inline(always)]
    pub fn plus(self, count: i64, step: Self) -> Self {
        Self { input: self.input + count * step.input, index: self.index + count * step.index }
    }
}

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Plan {
    pub start: Step,
    /// The walk over lines, and its steps.
    pub steps: [Step; AXES],
    pub walk: Walk,
    /// Whether a line's elements are adjacent, and worth reading as vectors.
    pub vectors: u32,
    /// The step along a line, and their number.
    pub along: Step,
    pub len: u64,
    /// Unless it is 0, each block takes this many steps in a row. Otherwise they take turns.
    pub stretch: u64,
    /// Where each place of the walk is [`LANES`] lines, the index step from one to the next.
    pub lane_index: i64,
    /// The bits of a thread's index in its block that count along its line.
    pub along_bits: u32,
    /// The grid is `across` × `down` blocks. A block takes more than one set of lines only if
    /// `down` is 1, or if `all`.
    pub across: Divisor,
    pub down: u32,
    /// Whether all lines fold into one result.
    pub all: u32,
}

impl Plan {
    /// Worked out afresh at each use, which is cheaper than the registers to keep it.
    #[inline(always)]
    fn seat(&self, thread: Thread) -> Seat {
        let (row, column) = self.across.divide(no_hoist(thread.block().index() as u32));
        Seat { along: no_hoist(self.along_bits), column, row, rows: self.down }
    }
}

#[inline(always)]
fn reduce<T: Scalar, F: Fold<T>, const L: usize>(
    thread: Thread,
    fold: F,
    plan: &Plan,
    input: &[T],
    output: &[Cell<F::Output>],
    scratch: Scratch,
) {
    let (mut partials, mut skipped) = ([fold.identity(); L], 0);
    loop {
        let seat = plan.seat(thread);
        let ((x, y), depth) = (seat.place(thread), seat.depth());
        let lines = (seat.column + skipped) * seat.width();
        let mut target = None;
        if lines + x < plan.walk.places {
            let mut start = plan.start;
            plan.walk.visit(
                lines + x,
                #[inline(always)]
                |axis, coordinate| start = start.plus(coordinate.into(), plan.steps[axis]),
            );
            target = Some(start.index);
            start.index = if plan.all == 0 { 0 } else { start.index };
            let (mut first, mut stride, mut len) =
                (seat.row * depth + y, plan.down * depth, plan.len);
            if L == 1 && plan.stretch != 0 {
                let before = u64::from(seat.row) * plan.stretch;
                start = start.plus(before as i64, plan.along);
                (first, stride, len) = (y, depth, plan.stretch.min(len - before));
            }
            let mut reader = Reader { input, fold, first, stride, partials };
            reader.line(plan, start, len);
            partials = reader.partials;
        }
        skipped += plan.across.get();
        let mut seat = plan.seat(thread);
        let more = (seat.column + skipped) * seat.width() < plan.walk.places;
        if plan.all != 0 && more {
            continue;
        }
        let mut partials = core::mem::replace(&mut partials, [fold.identity(); L]);
        if plan.all != 0 {
            let (row, rows) = (thread.block().index() as u32, thread.block().count() as u32);
            (seat, target) = (Seat { along: THREADS as u32 - 1, column: 0, row, rows }, Some(0));
            unroll!(lane < L => if lane != 0 {
                partials[0] = fold.merge(partials[0], partials[lane]);
            });
        }
        combine(thread, fold, seat, partials, &scratch, |lane, partial| {
            if let Some(target) = target.filter(|_| lane == 0 || plan.all == 0) {
                output[(target + lane as i64 * plan.lane_index) as usize].set(fold.finish(partial));
            }
        });
        if !more {
            return;
        }
    }
}

/// Each is two kernels, because a partial for each lane takes many more registers. The blocks for
/// each multiprocessor are as many as fit without spilling, which costs more than they gain.
macro_rules! reductions {
    ($($name:ident<$types:tt>($option:ident: $type:ty) -> $output:ty = $fold:expr;)*) => {$(
        pub mod $name {
            use super::*;

            reductions!(@ along, $types, 1, 4, $option: $type, $output, $fold);
            reductions!(@ across, $types, LANES, 2, $option: $type, $output, $fold);
        }
    )*};
    (@ $name:ident, $types:tt, $lanes:tt, $blocks:literal, $option:ident: $type:ty, $output:ty, $fold:expr) => {
        #[kernel(T = $types, threads = 256, min_blocks = $blocks)]
        pub fn $name<T: Scalar>(
            thread: Thread,
            plan: Plan,
            $option: $type,
            input: &[T],
            output: &[Cell<$output>],
            left: &[Cell<Partial>],
            tickets: &[Atomic<u32>],
            tile: &[SharedCell<Partial>; THREADS],
        ) {
            reduce::<T, _, $lanes>(thread, $fold, &plan, input, output, Scratch { left, tickets, tile });
        }
    };
}

reductions! {
    sum<Scalar>(_none: ()) -> T::Sum = Sum;
    product<Scalar>(_none: ()) -> T::Sum = Product;
    mean<Scalar>(count: u64) -> T::Mean = Mean(count);
    scaled_mean<[f16, bf16, f32]>(count: u64) -> T::Mean = ScaledMean(count);
    extreme<Scalar>(largest: bool) -> T = Extreme { largest };
    locate<Scalar>(largest: bool) -> usize = Locate(Extreme { largest });
}
