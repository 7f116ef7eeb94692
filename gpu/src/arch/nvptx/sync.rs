//! Barriers and warp collectives.
//!
//! Instructions relied on: `barrier.sync` and `barrier.red`, never their `.aligned` forms, so that
//! copies of one barrier still meet; `bar.warp.sync`, `vote.sync`, `match.any.sync` and
//! `shfl.sync`. None waits for a thread that has exited or that a partial warp lacks, so the mask
//! is always full and a panic leaves nobody waiting.

use super::{checked, report};
use crate::Global;
use crate::arch::{self, Place, Shuffle, Site, site};
use crate::atomic::{Acquire, Release, scope};
use crate::barrier::Meeting;
use core::arch::asm;
use core::marker::PhantomData;

const ALL: u32 = u32::MAX;

unsafe extern "C" {
    #[link_name = "llvm.nvvm.barrier.cta.sync.all"]
    pub(super) safe fn barrier(id: u32);
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    safe fn warp_barrier(mask: u32);
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    safe fn vote_ballot(mask: u32, vote: bool) -> u32;
    #[link_name = "llvm.nvvm.match.any.sync.i32"]
    safe fn match_any(mask: u32, word: u32) -> u32;
}

/// A word, and whether the lane that it should come from is in range.
#[repr(C)]
struct Shuffled(u32, bool);

unsafe extern "unadjusted" {
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32p"]
    safe fn shuffle_index(mask: u32, word: u32, lane: u32, last: u32) -> Shuffled;
    #[link_name = "llvm.nvvm.shfl.sync.up.i32p"]
    safe fn shuffle_up(mask: u32, word: u32, by: u32, first: u32) -> Shuffled;
    #[link_name = "llvm.nvvm.shfl.sync.down.i32p"]
    safe fn shuffle_down(mask: u32, word: u32, by: u32, last: u32) -> Shuffled;
    #[link_name = "llvm.nvvm.shfl.sync.bfly.i32p"]
    safe fn shuffle_xor(mask: u32, word: u32, by: u32, last: u32) -> Shuffled;
}

#[inline(always)]
#[track_caller]
pub fn block(meeting: Meeting) {
    checked::meet_block(meeting, site());
    barrier(0);
}

#[inline(always)]
#[track_caller]
pub fn count(meeting: Meeting, vote: bool) -> u32 {
    checked::meet_block(meeting, site());
    let votes;
    // SAFETY: a barrier touches no memory.
    unsafe {
        asm!("{{ .reg .pred p; setp.ne.u32 p, {}, 0; barrier.red.popc.u32 {}, 0, p; }}",
            in(reg32) u32::from(vote), out(reg32) votes);
    }
    votes
}

#[inline(always)]
#[track_caller]
pub fn grid() {
    block(Meeting::GridSync);
    if arch::thread() == 0 {
        let address = report::arrivals();
        // The grid's additions sum to 2³¹, so the last to arrive flips the top bit.
        let share = if arch::block() == 0 { (1 << 31) - (arch::blocks() - 1) } else { 1 };
        let before = Place::<u32, Global, scope::Device, Release> { address, mode: PhantomData }
            .native::<true>(arch::Native::Add, share.into())
            .unwrap_or(0);
        let arrivals = Place::<u32, Global, scope::Device, Acquire> { address, mode: PhantomData };
        let mut wait = Wait::new();
        while (arrivals.load() ^ before) >> 31 == 0 {
            wait.turn();
        }
    }
    block(Meeting::GridSync);
    // After a failure, thread 0 may have left without waiting.
    report::exit_if_failed();
}

#[inline(always)]
#[track_caller]
pub fn warp() {
    checked::meet_warp(Meeting::WarpSync, site());
    warp_barrier(ALL);
}

#[inline(always)]
#[track_caller]
pub fn ballot(meeting: Meeting, vote: bool) -> u32 {
    checked::meet_warp(meeting, site());
    vote_ballot(ALL, vote)
}

#[inline(always)]
pub fn matching(site: Site, word: u32) -> u32 {
    checked::meet_warp(Meeting::WarpMatch, site);
    match_any(ALL, word)
}

#[inline(always)]
pub fn shuffle(
    site: Site,
    meeting: Meeting,
    how: Shuffle,
    word: u32,
    by: u32,
    lanes: u32,
) -> (u32, bool) {
    checked::meet_warp(meeting, site);
    let Shuffled(word, exists) = match how {
        Shuffle::Index => shuffle_index(ALL, word, by, lanes - 1),
        Shuffle::Up => shuffle_up(ALL, word, by, 0),
        Shuffle::Down => shuffle_down(ALL, word, by, lanes - 1),
        Shuffle::Xor => shuffle_xor(ALL, word, by, lanes - 1),
    };
    (word, exists)
}

/// A spin that ends if the launch fails.
pub struct Wait {
    turns: u32,
    deadline: checked::Deadline,
}

impl Wait {
    #[inline(always)]
    pub fn new() -> Self {
        Self { turns: 0, deadline: checked::Deadline::new() }
    }

    #[inline(always)]
    #[track_caller]
    pub fn turn(&mut self) {
        self.turns = self.turns.wrapping_add(1);
        // Looking on every turn would double the latency of a short wait.
        if self.turns.is_multiple_of(64) {
            report::exit_if_failed();
            self.deadline.check(site());
        }
    }
}
