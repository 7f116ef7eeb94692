//! One access to a cell, in 64 bits.

/// The launch's logical time, from 1. It ticks when a block starts, at each sync, and at each release.
/// Each tick belongs to one block, and an access has the time of its block's latest tick.
/// [`ticks`](super::ticks) says how far times are ordered.
pub type Time = u32;

/// The number of a place in the source, within one launch.
pub type SiteNumber = u32;

#[derive(Clone, Copy)]
pub enum Kind {
    Read,
    Write,
    /// Atomics whose scope has every thread that can reach the cell. A store is any that writes.
    Load,
    Store,
    /// Atomics of block scope in global memory.
    BlockLoad,
    BlockStore,
    /// Relaxed atomics in shared memory, as [`tables`](super::tables) sorts them.
    TableLoad,
    TableStore,
    TableUpdate,
}

use Kind::*;

/// A bit for each kind.
pub type Kinds = u16;

macro_rules! kinds {
    ($($kind:ident)*) => { 0 $(| 1 << $kind as u16)* };
}

pub const PLAIN_WRITE: Kinds = kinds!(Write);
pub const TABLE_LOAD: Kinds = kinds!(TableLoad);
pub const PLAIN: Kinds = kinds!(Read Write);
/// Those that race with nothing but plain accesses and atomics of block scope.
pub const FULL_SCOPE: Kinds = kinds!(Load Store);
pub const TABLE: Kinds = kinds!(TableLoad TableStore TableUpdate);
pub const WRITES: Kinds = kinds!(Write Store BlockStore TableStore TableUpdate);

impl Kind {
    #[inline(always)]
    pub fn bit(self) -> Kinds {
        1 << self as u16
    }

    /// The kinds that may conflict with this one.
    #[inline(always)]
    pub fn rivals(self) -> Kinds {
        match self {
            Read => WRITES,
            Write => Kinds::MAX,
            Load => kinds!(Write BlockStore),
            Store => kinds!(Read Write BlockLoad BlockStore),
            BlockLoad => kinds!(Write Store BlockStore),
            BlockStore => kinds!(Read Write Load Store BlockLoad BlockStore),
            TableLoad => kinds!(Write TableUpdate),
            TableStore => kinds!(Read Write TableUpdate),
            TableUpdate => kinds!(Read Write TableLoad TableStore),
        }
    }
}

/// From the high bits down: its time (32 bits), its thread's index in the block (10), its kind (4), and
/// its site (18).
#[derive(Clone, Copy, Default)]
pub struct Event(pub u64);

impl Event {
    pub const MOST_SITES: usize = 1 << 18;

    #[inline(always)]
    pub fn new(time: Time, thread: u32, kind: Kind, site: SiteNumber) -> Self {
        Self((time as u64) << 32 | (thread << 22 | (kind as u32) << 18 | site) as u64)
    }

    #[inline(always)]
    pub fn time(self) -> Time {
        (self.0 >> 32) as Time
    }

    #[inline(always)]
    pub fn thread(self) -> u32 {
        self.0 as u32 >> 22
    }

    /// Its kind's bit.
    #[inline(always)]
    pub fn kind(self) -> Kinds {
        1 << (self.0 >> 18 & 15)
    }

    #[inline(always)]
    pub fn is(self, kinds: Kinds) -> bool {
        self.kind() & kinds != 0
    }

    #[inline(always)]
    pub fn site(self) -> SiteNumber {
        self.0 as u32 & const { Self::MOST_SITES as u32 - 1 }
    }

    /// Whether one thread made both, with no tick between. Then the same accesses are ordered with both.
    #[inline(always)]
    pub fn has_thread_and_time_of(self, other: Self) -> bool {
        self.0 >> 22 == other.0 >> 22
    }
}
