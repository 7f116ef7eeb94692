//! Barriers and warp collectives, as calls to the scheduler.

use super::runtime::with_context;
use super::{block_size, thread};
use crate::arch::{Shuffle, Site, site};
use crate::barrier::Meeting;

#[track_caller]
pub fn block(meeting: Meeting) {
    count(meeting, false);
}

#[track_caller]
pub fn grid() {
    block(Meeting::GridSync);
}

#[track_caller]
pub fn count(meeting: Meeting, vote: bool) -> u32 {
    let site = site();
    with_context(|context| context.runtime().meet_block(meeting, vote, site))
}

fn gather(site: Site, meeting: Meeting, word: u32) -> [u32; 32] {
    with_context(|context| context.runtime().meet_warp(meeting, word, site))
}

/// A bit for each lane of this warp whose word is `wanted`.
fn lanes_with(words: [u32; 32], wanted: u32) -> u32 {
    let lanes = (block_size() - (thread() & !31)).min(32);
    (0..lanes).map(|lane| u32::from(words[lane as usize] == wanted) << lane).sum()
}

#[track_caller]
pub fn warp() {
    gather(site(), Meeting::WarpSync, 0);
}

#[track_caller]
pub fn ballot(meeting: Meeting, vote: bool) -> u32 {
    lanes_with(gather(site(), meeting, vote.into()), 1)
}

pub fn matching(site: Site, word: u32) -> u32 {
    lanes_with(gather(site, Meeting::WarpMatch, word), word)
}

pub use matching as matching_byte;

pub fn shuffle(
    site: Site,
    meeting: Meeting,
    how: Shuffle,
    word: u32,
    by: u32,
    lanes: u32,
) -> (u32, bool) {
    let (words, lane) = (gather(site, meeting, word), thread() % 32);
    let from = match how {
        Shuffle::Index => by,
        Shuffle::Up => lane.wrapping_sub(by),
        Shuffle::Down => lane + by,
        Shuffle::Xor => lane ^ by,
    };
    if from < lanes { (words[from as usize], true) } else { (word, false) }
}
