//! Reducing a function's last result.

use super::consumer::{Consumer, Fold, Values};
use crate::broadcast::operand::{Outputs, Sink};
use crate::launch::{Pair, Slice};
use crate::reduce::Reduction;
use crate::reduce::assignment::{Division, THREADS};
use crate::reduce::merge::{Scratch, merge_lines};
use crate::{Atomic, Cell, Element, Thread, arch};
use core::marker::PhantomData;

/// The largest state. A block keeps one for each thread in shared memory.
const MOST_STATE_BYTES: usize = 128;

/// A list of sinks that is not empty.
pub trait SplitLast: Outputs {
    /// All but the last.
    type Rest: Outputs;
    type Last: Element;

    fn split(items: Self::Item) -> (<Self::Rest as Outputs>::Item, Self::Last);
}

impl<T: Element> SplitLast for Pair<Sink<T>, ()> {
    type Rest = ();
    type Last = T;

    #[inline(always)]
    fn split((last, ()): (T, ())) -> ((), T) {
        ((), last)
    }
}

impl<First: Outputs, Second, Tail> SplitLast for Pair<First, Pair<Second, Tail>>
where
    Pair<Second, Tail>: SplitLast,
{
    type Rest = Pair<First, <Pair<Second, Tail> as SplitLast>::Rest>;
    type Last = <Pair<Second, Tail> as SplitLast>::Last;

    #[inline(always)]
    fn split((first, others): Self::Item) -> (<Self::Rest as Outputs>::Item, Self::Last) {
        let (rest, last) = Pair::<Second, Tail>::split(others);
        ((first, rest), last)
    }
}

/// The consumer for `reduce = R`.
pub struct Reduce<R>(PhantomData<R>);

/// Its arguments. The launch also has shared memory for a state for each thread.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Reducing<R, State> {
    pub division: Division,
    pub partials: Slice<Cell<State>>,
    /// One for each group. If it is empty, the only group uses the ticket in the launch's record.
    pub tickets: Slice<Atomic<u32>>,
    pub reduction: R,
}

struct Merging<T, R: Reduction<T>> {
    reduction: R,
    state: R::State,
}

impl<T, R: Reduction<T>> Fold<T> for Merging<T, R> {
    #[inline(always)]
    fn one(&mut self, value: T) {
        self.state = self.reduction.merge(self.state, self.reduction.map(value));
    }

    #[inline(always)]
    fn four(&mut self, values: [T; 4]) {
        self.state = self.reduction.merge(self.state, self.reduction.__map_four(values));
    }
}

impl<Results: SplitLast, R: Reduction<Results::Last>> Consumer<Results> for Reduce<R> {
    type Written = Results::Rest;
    type Value = Results::Last;
    type Arguments = Reducing<R, R::State>;
    type Settings = R;
    type State = R::State;
    type Output = R::Output;
    const THREADS: (usize, usize) = {
        assert!(
            size_of::<R::State>() <= MOST_STATE_BYTES && align_of::<R::State>() <= 16,
            "a reduction's state may have at most 128 bytes, aligned to at most 16"
        );
        (THREADS, THREADS)
    };

    #[inline(always)]
    fn split(results: Results::Item) -> (<Self::Written as Outputs>::Item, Self::Value) {
        Results::split(results)
    }

    #[inline(always)]
    unsafe fn consume(arguments: &Self::Arguments, values: &impl Values<Self::Value>) {
        let Reducing { division, partials, tickets, reduction } = arguments;
        let reduction = crate::element::revalidated(reduction);
        let thread = Thread::current(Some(THREADS as u32));
        let line = || {
            let block = division.assignment(thread);
            Some(block.group * block.tile_lines() + block.line(thread))
                .filter(|it| *it < values.lines())
        };

        let mut merging = Merging { reduction, state: reduction.identity() };
        if let Some(line) = line() {
            let block = division.assignment(thread);
            let threads = block.threads_per_line();
            let first = block.split * threads + block.offset(thread);
            // SAFETY: the threads on a line have different first places, all below the stride.
            unsafe { values.visit(line, first, block.splits * threads, &mut merging) };
        }

        arch::await_previous();
        // SAFETY: the host bound the slices, and gave the launch that much shared memory.
        let scratch = unsafe {
            Scratch {
                block_partials: partials.get(),
                tickets: if tickets.len == 0 { arch::own_ticket() } else { tickets.get() },
                thread_partials: &*arch::shared().cast(),
            }
        };
        let block = division.assignment(thread);
        merge_lines(thread, reduction, block, [merging.state], &scratch, |_, total| {
            if let Some(line) = line() {
                let result =
                    core::ptr::with_exposed_provenance_mut::<R::Output>(values.result(line));
                // SAFETY: the host gave each line an element, and one thread stores each line's total.
                unsafe { result.write(reduction.finish(total)) };
            }
        });
    }
}
