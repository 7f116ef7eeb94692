//! Reductions along an axis or over everything, in one launch and in a fixed order.
//!
//! The input is a set of lines. A block takes `width` lines side by side, with `THREADS / width`
//! threads along each, and `down` blocks share those lines. The last of them to finish combines
//! what they all left.

mod fold;

pub use fold::Partial;

use crate::broadcast::walk::{AXES, Walk};
use crate::packed::Run;
use crate::prelude::*;
use crate::unroll::unroll;
use fold::{Extreme, Fold, Locate, Mean, Product, Sum};

pub const THREADS: usize = 256;
/// The elements of one vector access.
pub const LANES: usize = 4;

pub mod mode {
    /// One element at a time.
    pub const SCALAR: u32 = 0;
    /// A line's elements are adjacent, and vectors run along it.
    pub const ALONG: u32 = 1;
    /// Each place of the walk is `LANES` adjacent, aligned lines, and vectors run across them.
    pub const ACROSS: u32 = 2;
}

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
    pub mode: u32,
    /// The step along a line, and their number.
    pub along: Step,
    pub len: u64,
    /// In `ACROSS` mode, the index step from one lane to the next.
    pub lane_index: i64,
    /// log₂ of `width`.
    pub width_log: u32,
    /// Whether neighbouring threads take neighbouring lines, or follow one line.
    pub side_by_side: u32,
    /// The grid is `across` × `down` blocks.
    pub across: u32,
    pub down: u32,
    /// Whether all lines fold into one result.
    pub all: u32,
    pub unused: u32,
}

/// One thread's share of a line: units `first`, `first + stride`, and so on.
#[derive(Clone, Copy)]
struct Share {
    first: u64,
    stride: u64,
}

/// A thread's fold over the input, with a partial for each lane.
struct Reader<'a, T, F> {
    input: &'a [T],
    fold: F,
    share: Share,
    partials: [Partial; LANES],
}

impl<T: Scalar, F: Fold<T>> Reader<'_, T, F> {
    /// Folds this thread's share of `count` units of `N` elements, with `DEPTH` loads in flight.
    #[inline(always)]
    fn read<const N: usize, const DEPTH: usize>(
        &mut self,
        start: Step,
        step: Step,
        lane_index: i64,
        count: u64,
    ) {
        let Share { first: mut unit, stride } = self.share;
        let mut at = start.plus(unit as i64, step);
        let hop = Step::default().plus(stride as i64, step);
        while DEPTH > 1 && unit + (DEPTH as u64 - 1) * stride < count {
            let mut runs = [Run::<T, N>::zero(); DEPTH];
            unroll!(i < DEPTH => runs[i] = Run::load(self.input, at.plus(i as i64, hop).input as usize));
            unroll!(i < DEPTH => self.add(runs[i], at.plus(i as i64, hop).index, lane_index));
            (unit, at) = (unit + DEPTH as u64 * stride, at.plus(DEPTH as i64, hop));
        }
        while unit < count {
            self.add(Run::<T, N>::load(self.input, at.input as usize), at.index, lane_index);
            (unit, at) = (unit + stride, at.plus(1, hop));
        }
    }

    #[inline(always)]
    fn add<const N: usize>(&mut self, run: Run<T, N>, index: i64, lane_index: i64) {
        unroll!(lane < N => {
            let lifted = self.fold.lift(run.get(lane), (index + lane as i64 * lane_index) as u64);
            self.partials[lane] = self.fold.merge(self.partials[lane], lifted);
        });
    }

    #[inline(always)]
    fn line(&mut self, plan: &Plan, start: Step) {
        let (lanes, along) = (LANES as u64, plan.along);
        // A line is a head of single elements, vectors, and a tail of single elements.
        let (mut head, mut vectors, mut step, mut lane_index) = (plan.len, 0, along, 0);
        if plan.mode == mode::ACROSS {
            (head, vectors) = (0, plan.len);
            lane_index = if plan.all == 0 { 0 } else { plan.lane_index };
        } else if plan.mode == mode::ALONG {
            let address = self.input.as_ptr().wrapping_add(start.input as usize).addr();
            let gap = address.wrapping_neg() % Run::<T, LANES>::ALIGN / size_of::<T>();
            head = plan.len.min(gap as u64);
            (vectors, lane_index) = ((plan.len - head) / lanes, along.index);
            step = Step::default().plus(lanes as i64, along);
        }
        self.read::<1, 8>(start, along, 0, head);
        let body = start.plus(head as i64, along);
        if size_of::<T>() < 4 {
            self.read::<LANES, 8>(body, step, lane_index, vectors);
        } else {
            self.read::<LANES, 4>(body, step, lane_index, vectors);
        }
        if plan.mode == mode::ALONG {
            let tail = plan.len - head - vectors * lanes;
            self.read::<1, 1>(body.plus(vectors as i64, step), along, 0, tail);
        }
    }
}

/// Where a thread stands: on line `x` of its block, at `y` of the `depth` threads along it.
#[derive(Clone, Copy)]
struct Seat {
    x: usize,
    y: usize,
    depth: usize,
    /// From this thread to the next along its line.
    gap: usize,
    column: usize,
    row: usize,
    rows: usize,
}

struct Scratch<'a> {
    /// What each block left: `width × LANES` partials.
    left: &'a [Cell<Partial>],
    /// For each column of blocks, how many have finished. It ends as it starts, at zero.
    tickets: &'a [Atomic<u32>],
    tile: &'a [SharedCell<Partial>; THREADS],
}

#[inline(always)]
fn reduce<T: Scalar, F: Fold<T>>(
    thread: Thread,
    fold: F,
    plan: &Plan,
    input: &[T],
    output: &[Cell<F::Output>],
    scratch: Scratch,
) {
    let (me, block) = (thread.in_block() % THREADS, thread.block());
    let (width, depth) = (1 << plan.width_log, THREADS >> plan.width_log);
    let (x, y, gap) = match plan.side_by_side {
        0 => (me >> depth.trailing_zeros(), me & (depth - 1), 1),
        _ => (me & (width - 1), me >> plan.width_log, width),
    };
    let (index, across) = (block.index() as u32, plan.across.max(1));
    let (column, row) = ((index % across) as usize, (index / across) as usize);
    let mut seat = Seat { x, y, depth, gap, column, row, rows: plan.down as usize };

    let share = Share { first: (row * depth + y) as u64, stride: (seat.rows * depth) as u64 };
    let mut reader = Reader { input, fold, share, partials: [fold.identity(); LANES] };
    let (mut place, mut target) = (column * width + x, None);
    while place < plan.walk.places as usize {
        let mut start = plan.start;
        plan.walk.visit(
            place as u32,
            #[inline(always)]
            |axis, coordinate| start = start.plus(coordinate.into(), plan.steps[axis]),
        );
        target = Some(start.index);
        reader.line(plan, Step { index: if plan.all == 0 { 0 } else { start.index }, ..start });
        place += across as usize * width;
    }

    let mut partials = reader.partials;
    let lanes = if plan.mode == mode::ACROSS && plan.all == 0 { LANES } else { 1 };
    if lanes == 1 {
        let [a, b, c, d] = partials;
        partials[0] = fold.merge(fold.merge(a, b), fold.merge(c, d));
    }
    if plan.all != 0 {
        let (row, rows) = (block.index(), block.count());
        seat = Seat { x: 0, y: me, depth: THREADS, gap: 1, column: 0, row, rows };
        target = Some(0);
    }
    combine(thread, fold, seat, lanes, partials, &scratch, |lane, partial| {
        if let Some(target) = target {
            output[(target + lane as i64 * plan.lane_index) as usize].set(fold.finish(partial));
        }
    });
}

/// Merges the partials of all the threads on a line, and has one of them `deliver` the result.
#[inline(always)]
fn combine<T, F: Fold<T>>(
    thread: Thread,
    fold: F,
    seat: Seat,
    lanes: usize,
    mut partials: [Partial; LANES],
    scratch: &Scratch,
    deliver: impl Fn(usize, Partial),
) {
    let (me, block) = (thread.in_block() % THREADS, thread.block());
    let width = THREADS >> seat.depth.trailing_zeros();
    let slot = |row, lane| {
        &scratch.left[((seat.column * seat.rows + row) * lanes + lane) * width + seat.x]
    };
    let mut gathering = false;
    loop {
        let last = gathering || seat.rows == 1;
        for lane in 0..lanes {
            // Rotating keeps the array in registers, and this loop rolled.
            let mut mine = partials[0];
            partials = [partials[1], partials[2], partials[3], fold.identity()];
            if gathering {
                mine = fold.identity();
                let mut row = seat.y;
                while row < seat.rows {
                    mine = fold.merge(mine, slot(row, lane).get());
                    row += seat.depth;
                }
            }
            let mut half = seat.depth / 2;
            while half > 0 {
                if (half..2 * half).contains(&seat.y) {
                    scratch.tile[me].set(mine);
                }
                block.sync();
                if seat.y < half {
                    mine = fold.merge(mine, scratch.tile[(me + half * seat.gap) % THREADS].get());
                }
                half /= 2;
            }
            match (seat.y, last) {
                (0, true) => deliver(lane, mine),
                (0, false) => slot(seat.row, lane).set(mine),
                _ => {}
            }
            if lane + 1 < lanes || !last {
                block.sync();
            }
        }
        let limit = seat.rows as u32 - 1;
        let ticket = || scratch.tickets[seat.column].order(AcqRel).fetch_wrapping_inc(limit);
        if last || !block.sync_any(me == 0 && ticket() == limit) {
            return;
        }
        gathering = true;
    }
}

macro_rules! reductions {
    ($($name:ident($option:ident: $type:ty) -> $output:ty = $fold:expr;)*) => {$(
        #[kernel(T = Scalar, max_threads = 256, min_blocks = 4)]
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
            reduce(thread, $fold, &plan, input, output, Scratch { left, tickets, tile });
        }
    )*};
}

reductions! {
    sum(_none: ()) -> T::Sum = Sum;
    product(_none: ()) -> T::Sum = Product;
    mean(count: u64) -> T::Mean = Mean(count);
    extreme(largest: bool) -> T = Extreme { largest };
    locate(largest: bool) -> usize = Locate(Extreme { largest });
}
