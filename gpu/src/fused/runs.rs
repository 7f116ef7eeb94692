//! Calling a function for a thread's elements, when each thread has many.
//!
//! The elements that go into one result are a *line*. The host cuts one axis of a line into *runs*,
//! and the start of each run is a *place*. A thread finds a place with the strided walk, which takes
//! divisions, and then goes along the run by adding a constant to each address.
//!
//! It goes a *batch* at a time: a few groups of lanes, all loaded before the first is used. What is
//! left of a run after its last whole batch goes one element at a time.

use super::consumer::{Consumer, Fold, Values};
use crate::arch::{self, no_hoist};
use crate::broadcast::engine::{Function, Sweep};
use crate::broadcast::operand::{Coordinates, Inputs, MOST_GROUPS, Operands, Outputs};
use crate::launch::{Entry, Pair};
use crate::unroll::unroll;
use crate::walk::{AXES, Walk};
use core::marker::PhantomData;

/// Stands for a function's type arguments `G` in the entry that feeds the consumer `C`.
pub struct Fed<G, C>(PhantomData<(G, C)>);

/// Marks the functions that have an entry for the consumer `C`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not built for this reduction, scatter or histogram",
    note = "list it in the attribute, as in `#[broadcast(reduce = Sum)]`, \
            `#[broadcast(scatter = Sum)]` or `#[broadcast(histogram)]`"
)]
pub trait Feeds<G, C: Consumer<Self::Results>>:
    Function<G>
    + Entry<
        Fed<G, C>,
        Arguments = Fused<Pair<Self::Sources, Self::Implied>, C::Written, C::Arguments>,
    >
{
}

/// The shape of one launch.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Runs {
    /// The places of a line. Its axes are the first of each track.
    pub places: Walk,
    /// The lines. Its axes are the last of each track, in reverse.
    pub lines: Walk,
    /// The length of the axis that the runs lie along.
    pub len: isize,
    /// How much of that axis one run spans.
    pub span: isize,
}

/// The arguments of one launch.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Fused<I, O, A> {
    pub runs: Runs,
    pub consumer: A,
    pub operands: Pair<O, I>,
    /// An element's index along the axis of the runs.
    pub position: Coordinates<1>,
    /// The address of each line's result.
    pub result: Coordinates<1>,
}

impl<I: Inputs, O: Outputs, A> Fused<I, O, A> {
    /// The lanes of a group and the groups of a batch. A batch is a multiple of four elements, or else
    /// one. There are as many groups as keep the operands within about 32 registers. A function that
    /// indexes arrays gets the fewest, because its own loads need the registers.
    pub const fn batch(gathers: bool) -> (usize, usize) {
        let lanes = Sweep::<I, O>::LANES;
        if lanes == 0 || gathers && Sweep::<I, O>::LOOPS {
            return (1, 1);
        }
        let groups = match Pair::<O, I>::COUNT {
            _ if lanes > 4 || gathers || I::HAS_POSITION && I::IS_INDEXED => 1,
            0..=2 => 4,
            3..=4 => 2,
            _ => 1,
        };
        (lanes, if lanes * groups < 4 { 4 / lanes } else { groups })
    }

    /// The whole of one thread.
    ///
    /// # Safety
    /// As for [`Sweep::run`], and the host bound `consumer` for this launch.
    #[inline(always)]
    pub unsafe fn run<'a, const MAY_GATHER: bool, Results: Outputs, C>(
        &'a self,
        f: impl Fn(I::Item<'a>) -> Results::Item,
    ) where
        C: Consumer<Results, Written = O, Arguments = A>,
    {
        arch::let_next_start();
        let calls = Calls::<_, _, _, _, MAY_GATHER> {
            fused: self,
            f: inlined(
                #[inline(always)]
                |inputs| C::split(f(inputs)),
            ),
        };
        // SAFETY: the caller's promise.
        unsafe { C::consume(&self.consumer, &calls) }
    }

    /// Where `operands` are at the start of a run.
    #[inline(always)]
    fn cursor<X: Operands>(&self, operands: &X, line: u32, place: u32) -> X::Cursor {
        let mut cursor = operands.start();
        self.runs.lines.visit(
            line,
            #[inline(always)]
            |axis, coordinate| operands.advance(&mut cursor, AXES - 1 - axis, coordinate),
        );
        self.runs.places.visit(
            place,
            #[inline(always)]
            |axis, coordinate| operands.advance(&mut cursor, axis, coordinate),
        );
        cursor
    }
}

/// Stable Rust takes an attribute on a closure only where that is an argument.
#[inline(always)]
pub(super) fn inlined<F>(f: F) -> F {
    f
}

struct Calls<'a, I, O, A, F, const MAY_GATHER: bool> {
    fused: &'a Fused<I, O, A>,
    f: F,
}

/// Where a thread is in its run, and in the outputs and inputs.
type Cursor<I, O> = ([isize; 1], <Pair<O, I> as Operands>::Cursor);

impl<'a, I: Inputs, O: Outputs, A, V: Copy, F, const MAY_GATHER: bool>
    Calls<'a, I, O, A, F, MAY_GATHER>
where
    F: Fn(I::Item<'a>) -> (O::Item, V),
{
    const BATCH: (usize, usize) = Fused::<I, O, A>::batch(MAY_GATHER && Sweep::<I, O>::GATHERS);
    const LANES: usize = Self::BATCH.0;
    const GROUPS: usize = Self::BATCH.1;

    #[inline(always)]
    fn stepped(&self, mut cursor: Cursor<I, O>, groups: usize, lanes: usize) -> Cursor<I, O> {
        self.fused.position.step(&mut cursor.0, groups, lanes);
        self.fused.operands.step(&mut cursor.1, groups, lanes);
        cursor
    }

    /// Takes the whole batches that lie before the position `end`, and moves `cursor` past them.
    ///
    /// # Safety
    /// The cursor is on one of this thread's runs, which goes on until `end`.
    #[inline(always)]
    unsafe fn batches(&self, cursor: &mut Cursor<I, O>, end: isize, fold: &mut impl Fold<V>) {
        let Pair(outputs, inputs) = &self.fused.operands;
        let end = end - self.fused.position.0[0].offset(Self::GROUPS - 1, Self::LANES - 1);
        let mut groups = [Sweep::<I, O>::unread(); MOST_GROUPS];
        let load = inlined(
            #[inline(always)]
            |from, moving, [a, b, c, d]: &mut [I::Group; MOST_GROUPS]| {
                // SAFETY: it is called only where a whole batch is on the run.
                unsafe { inputs.load_batch(from, Self::BATCH, moving, [a, b, c, d]) }
            },
        );
        if cursor.0[0] < end {
            load(cursor.1.1, false, &mut groups);
        }
        while cursor.0[0] < end {
            let (to, from) = cursor.1;
            load(from, true, &mut groups);
            *cursor = self.stepped(*cursor, Self::GROUPS, 0);
            let mut results = [O::Group::default(); MOST_GROUPS];
            let mut call = inlined(
                #[inline(always)]
                |i: usize| {
                    let (group, lane) = (i / Self::LANES, i % Self::LANES);
                    // SAFETY: the group is loaded.
                    let (written, value) = (self.f)(unsafe { inputs.lane(&groups[group], lane) });
                    O::put(&mut results[group], lane, written);
                    value
                },
            );
            // LLVM unrolls this loop only for a small `f`. The groups of a large one go to the stack.
            for i in (0..Self::GROUPS * Self::LANES / 4).map(|four| 4 * four) {
                fold.four([call(i), call(i + 1), call(i + 2), call(i + 3)]);
            }
            unroll!(group < MOST_GROUPS => if group < Self::GROUPS {
                // SAFETY: the whole batch is on the run, which is this thread's alone.
                unsafe { outputs.store(to, group, Self::LANES, results[group]) };
            });
        }
    }

    /// Takes the elements before the position `end`, one at a time.
    ///
    /// # Safety
    /// As for [`batches`](Self::batches).
    #[inline(always)]
    unsafe fn singles(&self, mut cursor: Cursor<I, O>, end: isize, fold: &mut impl Fold<V>) {
        let (Pair(outputs, inputs), mut lane) = (&self.fused.operands, 0);
        loop {
            let ([position], (to, from)) = self.stepped(cursor, 0, lane);
            if position >= end {
                return;
            }
            // SAFETY: the element is on the run, which is this thread's alone.
            unsafe {
                let (written, value) = (self.f)(inputs.read(from));
                outputs.write(to, written);
                fold.one(value);
            }
            lane = (lane + 1) % Self::LANES;
            if lane == 0 {
                cursor = self.stepped(cursor, 1, 0);
            }
        }
    }
}

impl<'a, I: Inputs, O: Outputs, A, V: Copy, F, const MAY_GATHER: bool> Values<V>
    for Calls<'a, I, O, A, F, MAY_GATHER>
where
    F: Fn(I::Item<'a>) -> (O::Item, V),
{
    #[inline(always)]
    fn lines(&self) -> u32 {
        self.fused.runs.lines.places
    }

    #[inline(always)]
    fn result(&self, line: u32) -> usize {
        let Fused { runs, result, .. } = self.fused;
        let mut address = result.start();
        runs.lines.visit(
            line,
            #[inline(always)]
            |axis, coordinate| result.advance(&mut address, AXES - 1 - axis, coordinate),
        );
        address[0] as usize
    }

    #[inline(always)]
    unsafe fn visit(&self, line: u32, first: u32, stride: u32, fold: &mut impl Fold<V>) {
        let Fused { runs, position, operands, .. } = self.fused;
        let mut place = first;
        while place < runs.places.places {
            // Walking to the line again is cheaper than the registers to remember it.
            let mut cursor = self.fused.cursor(&Pair(*position, *operands), no_hoist(line), place);
            let end = runs.len.min(cursor.0[0] + runs.span);
            arch::await_previous();
            // SAFETY: the caller gives this thread the run at this place.
            unsafe {
                if const { Self::GROUPS * Self::LANES > 1 } {
                    self.batches(&mut cursor, end, fold);
                }
                self.singles(cursor, end, fold);
            }
            place += stride;
        }
    }
}
