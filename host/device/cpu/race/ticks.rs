//! The ticks of the running block.
//!
//! It reserves them in *runs*, so that it seldom locks the graph. No run is shared by two blocks. Times rise
//! within a block, from one block of an OS thread to its next, and across a grid sync. They do not order
//! two blocks that run at once.

use super::event::Time;
use super::graph::Graph;
use crate::device::lock;
use std::ops::Range;
use std::sync::Mutex;

const LONGEST_RUN: u32 = 128;

pub struct Ticks<'a> {
    graph: &'a Mutex<Graph>,
    pub block: u32,
    pub first: Time,
    pub now: Time,
    /// The run that has `now`.
    run: Range<Time>,
    /// The runs before that, in rising order.
    earlier: Vec<Range<Time>>,
    /// The length of the next run. It starts at 1 and doubles, so at most half of the ticks go unused.
    next_len: u32,
}

impl<'a> Ticks<'a> {
    pub fn new(graph: &'a Mutex<Graph>) -> Self {
        Self { graph, block: 0, first: 0, now: 0, run: 0..0, earlier: Vec::new(), next_len: 1 }
    }

    /// Gives the block its first tick.
    pub fn start_block(&mut self, block: u32) -> Time {
        self.block = block;
        self.end_run();
        self.first = self.tick();
        self.earlier.clear();
        self.first
    }

    /// Makes the next tick later than all that any block has reserved.
    pub fn end_run(&mut self) {
        (self.run.end, self.next_len) = (self.now + 1, 1);
    }

    #[inline(always)]
    pub fn tick(&mut self) -> Time {
        self.now += 1;
        if self.now == self.run.end {
            self.start_run();
        }
        self.now
    }

    fn start_run(&mut self) {
        let run = lock(self.graph).reserve_ticks(self.block, self.next_len);
        (self.now, self.next_len) = (run.start, LONGEST_RUN.min(2 * self.next_len));
        self.earlier.push(std::mem::replace(&mut self.run, run));
    }

    /// Whether `time` is one of this block's.
    #[inline(always)]
    pub fn has(&self, time: Time) -> bool {
        if time >= self.run.start {
            return time < self.run.end;
        }
        if time < self.first {
            return false;
        }
        // A binary search, written out because `partition_point` is slow in an unoptimised build.
        let runs = self.earlier.as_slice();
        let (mut low, mut high) = (0, runs.len());
        while high - low > 1 {
            let middle = (low + high) / 2;
            if time < runs[middle].start { high = middle } else { low = middle }
        }
        time < runs[low].end
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_that_take_turns_each_know_their_own_ticks() {
        let graph = Mutex::default();
        let mut blocks = [Ticks::new(&graph), Ticks::new(&graph)];
        let mut taken = [0, 1].map(|block| vec![blocks[block].start_block(block as u32)]);
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let block = random.usize(..2);
            if random.u32(..300) == 0 {
                blocks[block].end_run();
            }
            taken[block].push(blocks[block].tick());
        }
        for (block, times) in taken.iter().enumerate() {
            assert!(times.is_sorted_by(|a, b| a < b));
            for &time in times {
                assert!(blocks[block].has(time) && !blocks[1 - block].has(time), "{time}");
                assert_eq!(lock(&graph).block_of(time), block as u32);
            }
        }
    }
}
