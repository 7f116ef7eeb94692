//! What one thread of a broadcast does.

use super::operand::{Inputs, Operands, Outputs};
use crate::arch;
use crate::launch::{Entry, Pair};
use crate::signature::Signature;
use crate::walk::Walk;

/// Marks the entries made by `#[broadcast]`.
pub trait Function<G>:
    Entry<G, Arguments = Sweep<Pair<Self::Sources, Self::Implied>, Self::Results>>
{
    /// The parameters that the caller passes.
    type Sources: Inputs;
    /// The same, with their names.
    type Passed: Signature<List = Self::Sources>;
    /// The `Position` parameters.
    type Implied: Inputs;
    type Results: Outputs;
    /// As [`Sweep::GATHERS`], unless the function has the option `adjacent`.
    const GATHERS: bool;
}

/// The arguments of one launch.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Sweep<I, O> {
    pub walk: Walk,
    /// The groups of `LANES` elements that each thread handles, or 0 for one element. Where a
    /// thread [loops](Self::LOOPS), a group is one element.
    pub groups: u32,
    pub operands: Pair<O, I>,
}

impl<I: Inputs, O: Outputs> Sweep<I, O> {
    /// The elements in 16 bytes of the widest type, or 0 if one of the types cannot be packed.
    pub const LANES: usize = match Pair::<O, I>::WIDEST {
        0 => 1,
        widest => 16 / widest,
    };

    /// The most groups. A second keeps the memory busy where only one input is large.
    pub const GROUPS: usize = if I::COUNT <= 3 && !I::HAS_WINDOW { 2 } else { 1 };

    /// A group that costs nothing. A copy of the first would wait for its loads.
    #[inline(always)]
    pub(crate) fn unread() -> I::Group {
        // SAFETY: groups are integers, which may be zero.
        unsafe { core::mem::zeroed() }
    }

    /// Whether the function indexes arrays by its element's place. Neighbouring threads must then
    /// take neighbouring elements, or those accesses would not be coalesced.
    pub const GATHERS: bool = I::HAS_WINDOW || (I::HAS_POSITION && I::IS_INDEXED);

    /// Whether a thread that gathers takes its elements one after another, as bounds checks would
    /// make it do anyway. Windows need no checks, so the loads of a few can overlap.
    pub const LOOPS: bool = !(I::HAS_WINDOW && matches!(Self::LANES, 2..=4));

    /// Where this thread's first element is in each operand, if it has one. Finding it overlaps with
    /// the previous launch, which has ended when this returns a cursor.
    #[inline(always)]
    fn cursor(&self) -> Option<(O::Cursor, I::Cursor)> {
        arch::let_next_start();
        let place = arch::block() * arch::block_size() + arch::thread();
        if place >= self.walk.places {
            return None;
        }
        let mut cursor = self.operands.start();
        self.walk.visit(
            place,
            #[inline(always)]
            |axis, coordinate| self.operands.advance(&mut cursor, axis, coordinate),
        );
        arch::await_previous();
        Some(cursor)
    }

    /// Calls `f` once for each of this thread's elements.
    ///
    /// # Safety
    /// Every track stays inside its array over the walk, and no two elements share an output. The
    /// host planned for a gather if and only if `MAY_GATHER` and [`GATHERS`](Self::GATHERS) are true.
    #[inline(always)]
    pub unsafe fn run<'a, const MAY_GATHER: bool>(&'a self, f: impl Fn(I::Item<'a>) -> O::Item) {
        // SAFETY: the caller's promise.
        unsafe {
            match const { MAY_GATHER && Self::GATHERS && Self::LOOPS } {
                true => self.one_by_one(f),
                false => self.stream(f),
            }
        }
    }

    /// Takes the elements one after another.
    ///
    /// # Safety
    /// As for [`run`](Self::run).
    #[inline(always)]
    unsafe fn one_by_one<'a>(&'a self, f: impl Fn(I::Item<'a>) -> O::Item) {
        let Some(mut cursor) = self.cursor() else { return };
        let (Pair(outputs, inputs), mut remaining) = (&self.operands, self.groups);
        loop {
            let step = arch::Step(self.groups - remaining);
            // SAFETY: the cursor is inside the walk, and the caller promises the rest.
            unsafe { outputs.write(cursor.0, f(inputs.read(cursor.1))) };
            step.finish();
            if remaining <= 1 {
                return;
            }
            remaining -= 1;
            self.operands.step(&mut cursor, 0, 1);
        }
    }

    /// Loads all the elements, with vector accesses where it can, before it stores any result.
    ///
    /// # Safety
    /// As for [`run`](Self::run).
    #[inline(always)]
    unsafe fn stream<'a>(&'a self, f: impl Fn(I::Item<'a>) -> O::Item) {
        let Some(cursor) = self.cursor() else { return };
        let (Pair(outputs, inputs), (to, from)) = (&self.operands, cursor);

        // SAFETY: the cursor is inside the walk, and the caller promises the rest.
        unsafe {
            if const { Self::LANES == 0 } || self.groups == 0 {
                return outputs.write(to, f(inputs.read(from)));
            }
            let first = inputs.load(from, 0, Self::LANES);
            let two = Self::GROUPS == 2 && self.groups == 2;
            let second = if two { inputs.load(from, 1, Self::LANES) } else { Self::unread() };
            let (groups, mut results) = ([first, second], [O::Group::default(); 2]);
            // One loop around one call: LLVM unrolls it for a small `f`, and keeps one copy of a
            // large one.
            for i in 0..Self::GROUPS * Self::LANES {
                let (group, lane) = (i / Self::LANES, i % Self::LANES);
                if group == 0 || two {
                    let step = arch::Step(i as u32);
                    O::put(&mut results[group], lane, f(inputs.lane(&groups[group], lane)));
                    step.finish();
                }
            }
            outputs.store(to, 0, Self::LANES, results[0]);
            if two {
                outputs.store(to, 1, Self::LANES, results[1]);
            }
        }
    }
}
