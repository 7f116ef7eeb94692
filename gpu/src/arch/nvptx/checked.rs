//! Checked mode. Before each hardware barrier or collective, the threads meet in software, where
//! a wait can be bounded. The instruction runs only once all have arrived and agree on it.
//!
//! It relies on sm_70's promise that every thread of a block makes progress, and on `%globaltimer`
//! counting nanoseconds, which NVIDIA does not promise for every GPU.

use super::report::{self, Message};
use super::shared_symbol;
use crate::arch::spin::Spin;
use crate::arch::{self, Site, site};
use crate::atomic::{AcqRel, Acquire, scope};
use crate::barrier::{CHECKS_BYTES, Meeting};
use crate::fault::tag;
use crate::{Shared, SharedCell};
use core::arch::{asm, global_asm};
use core::marker::PhantomData;
use core::ops::Range;

/// The longest wait, in units of 1,024 ns: one second.
const BOUND: u32 = 976_563;
const WARP: usize = 0;
const BLOCK: usize = 1;

#[repr(C)]
struct State {
    /// The arrivals so far at each warp's meetings, and last at the block's.
    arrivals: [SharedCell<u32>; 33],
    threads: [Status; 1024],
}

/// What a thread shows the others. The arrays are indexed by `WARP` and `BLOCK`.
#[repr(C)]
struct Status {
    /// The meetings that it has arrived at, modulo 256.
    rounds: [SharedCell<u8>; 2],
    /// The kinds of its last two, by parity: it cannot be further ahead of another thread.
    kinds: [[SharedCell<u8>; 2]; 2],
    returned: SharedCell<bool>,
    /// Which of the two it is waiting in, plus 1.
    waiting: SharedCell<u8>,
    spin: SharedCell<Spin>,
}

const _: () = assert!(size_of::<State>().next_multiple_of(16) == CHECKS_BYTES);

global_asm!(".shared .align 16 .b8 warpwise_checked_state[{}];", const size_of::<State>());

#[inline(always)]
fn state() -> &'static State {
    let start = shared_symbol!("warpwise_checked_state");
    // SAFETY: the variable is as large as `State`, which holds only shared cells.
    unsafe { &*start.cast() }
}

#[inline(always)]
fn status(thread: u32) -> &'static Status {
    &state().threads[thread as usize % 1024]
}

#[inline(always)]
fn now() -> u32 {
    let nanoseconds: u64;
    // SAFETY: it only reads a clock.
    unsafe { asm!("mov.u64 {}, %globaltimer;", out(reg64) nanoseconds) };
    (nanoseconds >> 10) as u32
}

#[inline(always)]
pub fn enter() {
    let (thread, me) = (arch::thread(), status(arch::thread()));
    me.rounds.iter().for_each(|round| round.set(0));
    me.returned.set(false);
    me.waiting.set(0);
    me.spin.set(Spin::NEW);
    state().arrivals[thread as usize / 32 % 32].set(0);
    state().arrivals[32].set(0);
    super::sync::barrier();
}

#[inline(always)]
pub fn leave() {
    status(arch::thread()).returned.set(true);
}

pub struct Deadline(u32);

impl Deadline {
    #[inline(always)]
    pub fn new() -> Self {
        Self(now())
    }

    #[inline(always)]
    pub fn check(&self, site: Site) {
        if now().wrapping_sub(self.0) > BOUND {
            give_up(site);
        }
    }
}

#[inline(always)]
fn give_up(site: Site) -> ! {
    report::claim(site).text("waited here for more than a second").exit()
}

/// Ends a thread that has read the same values from the same atomics for too long.
#[inline(always)]
#[track_caller]
pub fn polled(address: usize, bits: u64) {
    spin_on(address, bits, site());
}

#[inline(always)]
pub fn progressed() {
    status(arch::thread()).spin.set(Spin::NEW);
}

#[inline(never)]
fn spin_on(address: usize, bits: u64, site: Site) {
    // A spin's clock has 16 bits, so it ticks about once a millisecond.
    const SHIFT: u32 = 10;
    let cell = &status(arch::thread()).spin;
    let mut spin = cell.get();
    // The site tells apart two reads of one atomic in a lap.
    let place = address ^ (&raw const *site).addr().rotate_left(13);
    let stuck_for = spin.read(place, bits, || (now() >> SHIFT) as u16);
    cell.set(spin);
    if spin.is_at_anchor() {
        report::exit_if_failed();
    }
    if stuck_for.is_some_and(|time| u32::from(time) > BOUND >> SHIFT) {
        give_up(site);
    }
}

#[inline(always)]
pub fn meet_block(meeting: Meeting, site: Site) {
    meet(BLOCK, meeting, site);
}

#[inline(always)]
pub fn meet_warp(meeting: Meeting, site: Site) {
    meet(WARP, meeting, site);
}

#[inline(never)]
fn meet(level: usize, meeting: Meeting, site: Site) {
    let (level, thread, me) = (level % 2, arch::thread(), status(arch::thread()));
    let (counter, group) = match level {
        BLOCK => (32, 0..arch::block_size()),
        _ => (thread as usize / 32 % 32, thread & !31..arch::block_size().min((thread | 31) + 1)),
    };
    let round = me.rounds[level].get().wrapping_add(1);
    let kind = |thread| &status(thread).kinds[level][usize::from(round % 2)];
    kind(thread).set(meeting as u8);
    me.rounds[level].set(round);
    me.waiting.set(level as u8 + 1);

    // The last to arrive takes the count back to zero and flips the top bit.
    let address = (&raw const state().arrivals[counter]).cast_mut().cast();
    let share = if thread == group.start { (1 << 31) - (group.len() as u32 - 1) } else { 1 };
    let before = arch::Place::<u32, Shared, scope::Block, AcqRel> { address, mode: PhantomData }
        .native::<true>(arch::Native::Add, share.into())
        .unwrap_or(0);
    let count = arch::Place::<u32, Shared, scope::Block, Acquire> { address, mode: PhantomData };
    let (start, mut turns) = (now(), 0_u32);
    while (count.load() ^ before) >> 31 == 0 {
        turns = turns.wrapping_add(1);
        if turns.is_multiple_of(1024) {
            report::exit_if_failed();
            // A little longer, so that a thread which is late because it spins reports first.
            let late = now().wrapping_sub(start) > BOUND + BOUND / 4;
            blame(level, group.clone(), round, late, meeting, site);
        }
    }
    me.waiting.set(0);
    me.spin.set(Spin::NEW);

    let first = kind(group.start).get();
    if first != meeting as u8 {
        differs(report::claim(site), group.start, first, meeting);
    }
}

/// Fails if a thread that has not arrived never will, or if it is `late`.
#[inline(never)]
fn blame(level: usize, group: Range<u32>, round: u8, late: bool, meeting: Meeting, site: Site) {
    for thread in group {
        let other = status(thread);
        let (returned, waiting) = (other.returned.get(), usize::from(other.waiting.get()));
        arch::atomic::fence::<scope::Block, Acquire>();
        if other.rounds[level % 2].get() != round.wrapping_sub(1) || !(returned || late) {
            continue;
        }
        let message = report::claim(site);
        if waiting != 0 && !returned {
            let level = (waiting - 1) % 2;
            let kind = other.kinds[level][usize::from(other.rounds[level].get() % 2)].get();
            differs(message, thread, kind, meeting);
        }
        let why = match returned {
            true => " returned without reaching this ",
            false => " did not, within a second, reach this ",
        };
        let message = message.text("thread ").number(tag::UNSIGNED, thread.into());
        message.text(why).number(tag::MEETING, meeting as u64).exit();
    }
}

fn differs(message: Message, thread: u32, theirs: u8, mine: Meeting) -> ! {
    let message = message.text("thread ").number(tag::UNSIGNED, thread.into());
    let message = message.text(" waits in a ").number(tag::MEETING, theirs.into());
    message.text(", not in this ").number(tag::MEETING, mine as u64).exit()
}
