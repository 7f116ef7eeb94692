//! What one thread has learnt from others' releases, and what it has ready to pass on.

use super::chains::{Place, Places};
use super::graph::{NOTHING, NodeId};

/// What some releases make visible.
#[derive(Clone, Copy)]
pub struct Visible {
    /// Those of block scope, by the running block.
    pub narrow: NodeId,
    /// Those of wider scope, by any block.
    pub wide: NodeId,
    /// A place whose releases are all among them.
    pub place: Place,
}

impl Visible {
    pub const NONE: Self = Self { narrow: NOTHING, wide: NOTHING, place: Place::NONE };

    #[inline(always)]
    pub fn is_none(&self) -> bool {
        matches!(self, Self { narrow: NOTHING, wide: NOTHING, .. })
    }

    /// Makes one thread's releases into what a write of block scope passes on. If there is a narrow one,
    /// it is the later, and includes the other.
    #[inline(always)]
    pub fn narrow_for_write(&mut self) {
        if self.narrow.is(NOTHING) {
            self.narrow = self.wide;
        }
        self.wide = NOTHING;
    }
}

#[derive(Clone, Copy)]
pub struct Knowledge {
    /// Together, what the thread has acquired, itself or through a sync. The newest stays apart until the
    /// next release, whose node then joins the two. So a turn at a lock makes one node.
    pub earlier: NodeId,
    pub newest: NodeId,
    /// The last `newest` that a sync joined to `earlier`. A loop that polls and syncs would get it again.
    pub pooled: NodeId,
    pub places: Places,
    /// What its relaxed reads have seen, for an acquire fence to take.
    pub seen: Visible,
    /// What its release fences have made ready for its relaxed writes to pass on.
    pub fenced: Visible,
    /// Whether its last release may yet take a place in a chain. It may not once the thread has acquired
    /// more, as `places` would then overstate what that release includes.
    pub is_unplaced: bool,
    /// How many unions it has made since its last release.
    pub unions: u32,
}

impl Knowledge {
    pub const NONE: Self = Self {
        earlier: NOTHING,
        newest: NOTHING,
        pooled: NOTHING,
        places: Places::NONE,
        seen: Visible::NONE,
        fenced: Visible::NONE,
        is_unplaced: false,
        unions: 0,
    };
}
