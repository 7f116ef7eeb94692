//! The hooks of checked mode, when it is off.

use crate::arch::Site;
use crate::barrier::Meeting;

#[inline(always)]
pub fn enter() {}

#[inline(always)]
pub fn leave() {}

#[inline(always)]
pub fn polled(_: usize, _: u64) {}

#[inline(always)]
pub fn progressed() {}

#[inline(always)]
pub fn meet_block(_: Meeting, _: Site) {}

#[inline(always)]
pub fn meet_warp(_: Meeting, _: Site) {}

pub struct Deadline;

impl Deadline {
    #[inline(always)]
    pub fn new() -> Self {
        Self
    }

    #[inline(always)]
    pub fn check(&self, _: Site) {}
}
