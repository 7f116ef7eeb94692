//! Barriers and warp collectives.
//!
//! Instructions relied on: `barrier.sync` and `barrier.red`, never their `.aligned` forms, so that
//! copies of one barrier still meet; `bar.warp.sync`, `vote.sync`, `match.any.sync` and
//! `shfl.sync`. None waits for a thread that has exited or that a partial warp lacks, so the mask
//! is always full and a panic leaves nobody waiting.

use super::{checked, report};
use crate::arch::{self, Shuffle, Site, site};
use crate::atomic::{AcqRel, Acquire};
use crate::barrier::Meeting;
use crate::fault::Record;
use core::arch::{asm, global_asm};

#[inline(always)]
pub(super) fn barrier() {
    // SAFETY: a barrier changes no memory. It is not `nomem`, so no access moves across it.
    unsafe { asm!("barrier.sync 0;", options(nostack)) };
}

#[inline(always)]
#[track_caller]
pub fn block(meeting: Meeting) {
    checked::meet_block(meeting, site());
    barrier();
}

#[inline(always)]
#[track_caller]
pub fn count(meeting: Meeting, vote: bool) -> u32 {
    checked::meet_block(meeting, site());
    let votes;
    // SAFETY: as for `barrier`.
    unsafe {
        asm!("{{ .reg .pred p; setp.ne.u32 p, {}, 0; barrier.red.popc.u32 {}, 0, p; }}",
            in(reg32) u32::from(vote), out(reg32) votes);
    }
    votes
}

// Thread 0 adds 1 to this for each grid sync that its block may pass. Its first value does not matter.
global_asm!(".shared .align 4 .b8 warpwise_passed[4];");

#[inline(always)]
fn passed() -> u32 {
    let count;
    // SAFETY: the variable is 4 bytes, and barriers keep this apart from its one store.
    unsafe { asm!("ld.shared.u32 {}, [warpwise_passed];", out(reg32) count, options(nostack)) };
    count
}

/// Thread 0 waits for the grid, between two barriers of its block. If the launch has failed it
/// exits instead, and the others follow when they find [`passed`] unchanged.
///
/// Reading the failure flag in every thread would cost 9%. `barrier.red` could carry it for less, but
/// `compute-sanitizer --tool synccheck` rejects that instruction in a warp that has diverged.
#[inline(always)]
#[track_caller]
pub fn grid() {
    let before = passed();
    block(Meeting::GridSync);
    if arch::thread() == 0 {
        wait_for_grid();
        // SAFETY: the block's other threads are between the barriers, where they do not read it.
        unsafe {
            asm!("st.shared.u32 [warpwise_passed], {};", in(reg32) before.wrapping_add(1),
                options(nostack));
        }
    }
    block(Meeting::GridSync);
    if passed() == before {
        report::exit_if_failed();
    }
}

/// Returns when every block has arrived, or exits if a thread has failed.
#[inline(always)]
#[track_caller]
fn wait_for_grid() {
    // The grid's additions are even and sum to 2³¹, so the last to arrive flips the top bit.
    let share = if arch::block() == 0 { (1 << 31) - 2 * (arch::blocks() - 1) } else { 2 };
    let address = report::state();
    let before = report::word::<AcqRel>(address).native::<true>(arch::Native::Add, share.into());
    let before = before.unwrap_or(0) as u32;
    // The last to arrive needs no load.
    let (mut state, mut wait) = (before.wrapping_add(share), Wait::new());
    while (state ^ before) >> 31 == 0 {
        wait.turn();
        state = report::word::<Acquire>(address).load() as u32;
    }
    if state & Record::FAILED != 0 {
        report::exit();
    }
}

#[inline(always)]
#[track_caller]
pub fn warp() {
    checked::meet_warp(Meeting::WarpSync, site());
    // SAFETY: as for `barrier`.
    unsafe { asm!("bar.warp.sync -1;", options(nostack)) };
}

#[inline(always)]
#[track_caller]
pub fn ballot(meeting: Meeting, vote: bool) -> u32 {
    checked::meet_warp(meeting, site());
    let lanes;
    // SAFETY: it touches only registers.
    unsafe {
        asm!("{{ .reg .pred p; setp.ne.u32 p, {}, 0; vote.sync.ballot.b32 {}, p, -1; }}",
            in(reg32) u32::from(vote), out(reg32) lanes, options(nomem, nostack));
    }
    lanes
}

#[inline(always)]
pub fn matching(site: Site, word: u32) -> u32 {
    checked::meet_warp(Meeting::WarpMatch, site);
    let lanes;
    // SAFETY: it touches only registers.
    unsafe {
        asm!("match.any.sync.b32 {}, {}, -1;", out(reg32) lanes, in(reg32) word,
            options(nomem, nostack));
    }
    lanes
}

/// As [`matching`], and it may set the bits of lanes that the warp lacks. `match.any` takes a round for each
/// distinct value, so eight votes are faster.
#[inline(always)]
pub fn matching_byte(site: Site, byte: u32) -> u32 {
    checked::meet_warp(Meeting::WarpMatch, site);
    let lanes;
    macro_rules! vote_on {
        ($($bit:literal)*) => {
            // SAFETY: it touches only registers.
            unsafe {
                asm!("{{ .reg .pred p; .reg .b32 same; mov.b32 {lanes}, -1;",
                    $(concat!("and.b32 same, {byte}, ", $bit, "; setp.ne.u32 p, same, 0; ",
                        "vote.sync.ballot.b32 same, p, -1; @!p not.b32 same, same; ",
                        "and.b32 {lanes}, {lanes}, same;"),)*
                    "}}", lanes = out(reg32) lanes, byte = in(reg32) byte, options(nomem, nostack))
            }
        };
    }
    vote_on!(1 2 4 8 16 32 64 128);
    lanes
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
    let (theirs, lane_exists): (u32, u32);
    macro_rules! shuffle {
        ($mode:literal, $limit:expr) => {
            // SAFETY: it touches only registers.
            unsafe {
                asm!(concat!("{{ .reg .pred p; shfl.sync", $mode, ".b32 {}|p, {}, {}, {}, -1; ",
                    "selp.u32 {}, 1, 0, p; }}"), out(reg32) theirs, in(reg32) word, in(reg32) by,
                    in(reg32) $limit, out(reg32) lane_exists, options(nomem, nostack))
            }
        };
    }
    match how {
        Shuffle::Index => shuffle!(".idx", lanes - 1),
        Shuffle::Up => shuffle!(".up", 0_u32),
        Shuffle::Down => shuffle!(".down", lanes - 1),
        Shuffle::Xor => shuffle!(".bfly", lanes - 1),
    }
    (theirs, lane_exists != 0)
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
