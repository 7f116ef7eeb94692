//! The library's own kernels.
//!
//! They are looked up at compile time, so a program refers only to those that it can launch, and the
//! linker drops the rest. Reading [`MODULES`] at run time would keep them all.

use super::stored::{Module, Stored, Target};

/// One for each architecture in rising order, or none without the `cuda` feature.
static MODULES: &[Module] = crate::__modules!("warpwise-gpu");

/// A built-in kernel, for each architecture.
#[derive(Clone, Copy)]
pub(crate) struct BuiltIn([Option<Stored>; 2]);

impl BuiltIn {
    /// Call it in a constant, so that the search runs at compile time. If the symbol is not a
    /// built-in's, [`for_sm`](Self::for_sm) finds nothing.
    pub const fn named(symbol: &str) -> Self {
        Self(match MODULES {
            [older, newer] => [older.find(symbol), newer.find(symbol)],
            _ => [None; 2],
        })
    }

    /// For the newest architecture that is not newer than `sm`.
    pub fn for_sm(&self, sm: u32) -> Option<Stored> {
        self.0.into_iter().flatten().rfind(|stored| stored.sm <= sm)
    }
}

/// The newest target that a GPU of architecture `sm` runs with a driver of release `cuda`.
pub(crate) fn target_for(sm: u32, cuda: (u32, u32)) -> Option<Target> {
    const TARGETS: Option<[Target; 2]> = match MODULES {
        [older, newer] => Some([older.target, newer.target]),
        _ => None,
    };
    TARGETS?.into_iter().rfind(|target| target.sm <= sm && target.cuda <= cuda)
}
