//! What an atomic operation acquires and releases.

use super::clock::Clock;
use super::sequences::Sequence;
use warpwise_gpu::__private::runtime::{AtomicOperation, Mode, Order, Reach};

#[inline(always)]
pub fn acquires(order: Order) -> bool {
    matches!(order, Order::Acquire | Order::AcqRel | Order::SeqCst)
}

#[inline(always)]
pub fn releases(order: Order) -> bool {
    matches!(order, Order::Release | Order::AcqRel | Order::SeqCst)
}

/// An atomic operation of the running block.
pub struct Atomic {
    pub thread: u32,
    pub operation: AtomicOperation,
    pub mode: Mode,
}

impl Atomic {
    #[inline(always)]
    pub fn may_release(&self, clock: &Clock) -> bool {
        !matches!(self.operation, AtomicOperation::Load)
            && (releases(self.mode.order) || !clock.fenced(self.thread).is_none())
    }

    /// Its read, which sees `sequence`.
    #[inline(always)]
    pub fn receive(&self, clock: &mut Clock, sequence: &Sequence) {
        let acquires = match self.operation {
            AtomicOperation::Store => return,
            _ if sequence.is_empty() => return,
            _ if acquires(self.mode.order) => true,
            // On a GPU it is a `red`, which no fence can acquire through.
            AtomicOperation::Update => return,
            _ => false,
        };
        let mut visible = sequence.read(clock.ticks.block);
        if matches!(self.mode.reach, Reach::Block) {
            clock.narrow(&mut visible);
        }
        if acquires {
            clock.acquire(self.thread, &visible)
        } else {
            clock.see(self.thread, &visible)
        }
    }

    /// Its write, if it made one.
    #[inline(always)]
    pub fn pass_on(&self, clock: &mut Clock, sequence: &mut Sequence) {
        let Mode { order, reach } = self.mode;
        let mut visible = match releases(order) {
            true => clock.release(self.thread, reach),
            false => *clock.fenced(self.thread),
        };
        if matches!(reach, Reach::Block) {
            visible.narrow_for_write();
        }
        let is_store = matches!(self.operation, AtomicOperation::Store);
        if is_store || !visible.is_none() {
            sequence.write(clock, self.thread, is_store, &visible);
        }
    }
}
