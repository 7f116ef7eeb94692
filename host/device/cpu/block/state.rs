//! What the threads of a block are waiting for, and which of them runs next.

use crate::device::cpu::diagnose::Status;
use crate::device::cpu::spin::SpinDetector;
use std::collections::VecDeque;
use warpwise_gpu::__private::Meeting;

pub struct State {
    /// Why each thread is not running. It means nothing for one that has not started.
    pub status: Vec<Status>,
    /// Threads whose barrier is complete.
    pub ready: VecDeque<u32>,
    /// Threads that spin. They run when no other can.
    pub paused: VecDeque<u32>,
    /// The barrier of each warp, and last that of the block.
    pub barriers: Vec<Barrier>,
    pub spins: SpinDetector,
    /// Picks among the ready threads, if the device has a seed.
    pub random: Option<fastrand::Rng>,
}

/// Where the threads of a warp or a block wait for each other, and exchange values.
#[derive(Clone, Default)]
pub struct Barrier {
    /// The sync or collective that the first thread arrived for.
    pub meeting: Option<Meeting>,
    pub arrived: u32,
    /// A word from each lane. For a block, the first is its count of votes.
    pub words: [u32; 32],
    /// The words when the barrier last completed. It cannot complete again until all have read
    /// them.
    pub result: [u32; 32],
}

impl State {
    pub fn new(threads: usize) -> Self {
        Self {
            status: vec![Status::Returned; threads],
            ready: VecDeque::new(),
            paused: VecDeque::new(),
            barriers: vec![Barrier::default(); threads.div_ceil(32) + 1],
            spins: SpinDetector::default(),
            random: None,
        }
    }

    /// The suspended thread to resume. Ready threads go before unstarted ones, and those before
    /// paused ones. It is `None` if an unstarted thread is next, or if no thread can run.
    #[inline]
    pub fn next(&mut self, has_unstarted: bool) -> Option<u32> {
        match &mut self.random {
            Some(random) if !self.ready.is_empty() => {
                self.ready.swap_remove_back(random.usize(..self.ready.len()))
            }
            _ if self.ready.is_empty() && !has_unstarted => self.paused.pop_front(),
            _ => self.ready.pop_front(),
        }
    }

    /// Whether the running thread is the last of `members` to arrive at this barrier.
    #[inline]
    pub fn completes(&self, barrier: usize, members: usize, meeting: Meeting) -> bool {
        let barrier = &self.barriers[barrier];
        barrier.arrived as usize + 1 == members && barrier.meeting.is_none_or(|it| it == meeting)
    }
}
