//! Finding races in both memories, and reads of shared memory before any write.
//!
//! Two accesses to a cell *race* if one writes, they are not both atomic in a scope that has both
//! threads, and neither *happens before* the other. So the checker has two halves:
//!
//! - **What touched each cell.** An access is an [`event`]. A cell keeps a [`history`] of those that a
//!   later one could race with, in the shadow of [`global`] or of [`shared`] memory.
//! - **What happens before what.** A block's [`clock`] answers that at once for one thread's accesses, and
//!   for those with a sync between. The rest depends on each thread's [`knowledge`] of releases, which
//!   [`sequences`] carry from an [`atomic`] write to the reads that see it, as far as their [`scope`]
//!   allows. The [`chains`] of locks answer most such questions. Any other needs a [`search`] of the
//!   launch's [`graph`] of releases, within a [`budget`].
//!
//! Both halves keep their values in an [`arena`] or in [`pages`], and tell the time by [`ticks`].
//!
//! A launch has one [`Races`], and each of its OS threads a [`Checker`], whose [`judge`] joins the halves.
//! That also looks for [`tables`] of shared atomics that are read too soon. [`report`] has the words.

mod arena;
mod atomic;
mod budget;
mod chains;
mod checker;
mod clock;
mod event;
mod global;
mod graph;
mod history;
mod judge;
mod knowledge;
mod memo;
mod model;
mod pages;
mod races;
mod report;
mod scope;
mod search;
mod sequences;
mod shared;
mod tables;
mod ticks;

pub use checker::Checker;
pub use races::Races;
pub use report::Finding;
