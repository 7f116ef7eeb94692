//! The loop that starts and resumes a block's coroutines.

use super::shared::Block;
use super::state::State;
use crate::device::cpu::grid::Grid;
use crate::device::cpu::overflow::{RUNNING, Running, Suspended};
use crate::device::cpu::panic;
use crate::device::cpu::race::Checker;
use crate::device::cpu::stacks::Stacks;
use corosensei::stack::Stack;
use corosensei::{CoroutineResult, Yielder};
use std::cell::{Cell, RefCell};
use std::time::Instant;
use warpwise_gpu::__private::SCRATCH_BYTES;
use warpwise_gpu::__private::runtime::Context;

type Coroutine = corosensei::Coroutine<(), Suspended, ()>;

/// What only the scheduler touches.
struct Coroutines {
    /// The coroutine of each thread that is suspended.
    of_thread: Vec<Option<Coroutine>>,
    /// How many threads are suspended.
    suspended: usize,
    stacks: Stacks,
}

impl Block<'_> {
    /// Runs these blocks of `grid` on this OS thread.
    pub fn run<'a>(grid: &'a Grid<'a>, blocks: impl IntoIterator<Item = usize>) {
        let threads = grid.geometry.threads;
        let shared_bytes = SCRATCH_BYTES + grid.geometry.shared;
        let mut shared = vec![0_u128; shared_bytes.div_ceil(16)];
        let block = Block {
            grid,
            context: Context {
                thread: Cell::new(0),
                block: Cell::new(0),
                block_size: threads as u32,
                blocks: grid.geometry.blocks as u32,
                shared: shared.as_mut_ptr().cast(),
                watched: grid.races.as_ref().map(|races| races.watched).unwrap_or_default(),
                failed_step: Cell::new(None),
                polls: Cell::new(0),
                reports_polls: Cell::new(false),
                runtime: Cell::new(std::ptr::null::<Block<'static>>()),
            },
            order: (0..threads as u32).map(Cell::new).collect(),
            started: Cell::new(0),
            stack_limit: Cell::new(0),
            is_stopping: Cell::new(false),
            unwinding: RefCell::default(),
            state: RefCell::new(State::new(threads)),
            checker: grid
                .races
                .as_ref()
                .map(|races| Checker::new(races, shared.as_ptr().addr()).into()),
        };
        block.context.runtime.set((&raw const block).cast::<Block<'static>>());

        let of_thread = (0..threads).map(|_| None).collect();
        let mut coroutines = Coroutines { of_thread, suspended: 0, stacks: Stacks::default() };
        let work = || {
            for index in blocks.into_iter().take_while(|_| !block.must_stop()) {
                block.reset(index as u32);
                block.schedule(&mut coroutines);
            }
            block.cancel_suspended(&mut coroutines);
        };
        // SAFETY: `block` and `shared` outlive the call, and neither moves.
        unsafe { block.context.enter(work) };
        if !grid.has_failed() {
            block.check(|checker| checker.finish());
        }
    }

    /// Prepares to run the block with this index.
    fn reset(&self, index: u32) {
        self.context.block.set(index);
        self.started.set(0);
        if let Some(seed) = self.grid.options.seed {
            let mut random = fastrand::Rng::with_seed(seed ^ u64::from(index) << 32);
            for last in 1..self.order.len() {
                self.order[last].swap(&self.order[random.usize(..=last)]);
            }
            self.state.borrow_mut().random = Some(random);
        }
        self.check(|checker| checker.start_block(index));
    }

    /// Runs the block until it ends or the launch fails.
    fn schedule(&self, coroutines: &mut Coroutines) {
        while !self.must_stop() {
            let has_unstarted = self.started.get() < self.order.len();
            let next = self.state.borrow_mut().next(has_unstarted);
            match next {
                Some(thread) => self.resume(thread, coroutines),
                None if has_unstarted => self.start_coroutine(coroutines),
                None if coroutines.suspended == 0 => return,
                None => return self.report_deadlock(),
            }
        }
    }

    #[inline(always)]
    fn start_coroutine(&self, coroutines: &mut Coroutines) {
        let stack = match coroutines.stacks.take() {
            Ok(stack) => stack,
            Err(error) => return self.grid.fail_for_lack_of("stack", &error),
        };
        let limit = stack.limit().get();
        let work = move |yielder: &Yielder<(), Suspended>, ()| {
            self.set_running(Running { yielder, limit });
            self.catching_panics(|| self.run_unstarted());
        };
        // SAFETY: `run` ends or leaks every coroutine before it drops this block.
        self.switch_to(unsafe { Coroutine::with_stack_unchecked(stack, work) }, coroutines);
    }

    /// Runs `thread`, if it is suspended, until it next waits or ends.
    #[inline(always)]
    fn resume(&self, thread: u32, coroutines: &mut Coroutines) {
        if let Some(coroutine) = coroutines.of_thread[thread as usize].take() {
            coroutines.suspended -= 1;
            self.context.thread.set(thread);
            self.switch_to(coroutine, coroutines);
        }
    }

    /// Runs `coroutine` until it suspends or ends.
    #[inline(always)]
    fn switch_to(&self, mut coroutine: Coroutine, coroutines: &mut Coroutines) {
        // If a kernel made this launch, its own coroutine is the running one.
        let outer = RUNNING.get();
        let result = coroutine.resume(());
        RUNNING.set(outer);
        match result {
            CoroutineResult::Return(()) => {
                coroutines.stacks.put(coroutine.into_stack());
                self.note_progress();
            }
            CoroutineResult::Yield(Suspended::Waiting) => {
                coroutines.of_thread[self.context.thread.get() as usize] = Some(coroutine);
                coroutines.suspended += 1;
            }
            CoroutineResult::Yield(Suspended::Overflowed) => {
                std::mem::forget(coroutine);
                self.report_overflow();
            }
        }
    }

    /// A coroutine's work: threads that have not started, for as long as there are any.
    fn run_unstarted(&self) {
        while let Some(thread) = self.order.get(self.started.get()) {
            self.started.set(self.started.get() + 1);
            self.context.thread.set(thread.get());
            // SAFETY: the context is entered, and `started` hands out each thread once.
            unsafe { self.grid.run_thread() };
        }
    }

    /// After a failure, unwinds the suspended threads as [`stop`](super::stop) describes.
    fn cancel_suspended(&self, coroutines: &mut Coroutines) {
        if !self.must_stop() {
            return;
        }
        let start = Instant::now();
        let panicked = self.context.thread.get();
        self.begin_stopping();
        while coroutines.suspended > 0 && cfg!(panic = "unwind") {
            (0..self.context.block_size).for_each(|thread| self.resume(thread, coroutines));
            if start.elapsed() > self.grid.options.longest_wait {
                break;
            }
        }
        coroutines.of_thread.drain(..).for_each(std::mem::forget);
        if !self.grid.has_failed() {
            self.context.thread.set(panicked);
            self.fail_at(
                panic::last_location(),
                "it panicked, and a destructor then waited in vain".into(),
            );
        }
    }
}
