//! Which operations failed, and which buffers that poisons.
//!
//! Each queued operation has an entry here. The entries are numbered, and take turns with a ring of
//! records on the GPU. If any record is filled in, going through the entries in order carries the
//! failure to exactly the buffers that depend on it.

use super::graph::Graph;
use super::record::{decode, has_failed};
use super::stream::Stream;
use crate::device::backend::BufferUses;
use crate::device::poison::{Poison, Use};
use crate::error::Locator;
use crate::{Error, Fault, Result};
use std::collections::HashMap;
use std::collections::hash_map::Entry::Vacant;
use std::sync::Arc;
use std::thread::ThreadId;
use warpwise_gpu::__private::Record;

/// The operations that can be queued before the host looks at their records.
pub(super) const ENTRIES: usize = 1024;

#[derive(Default)]
pub(super) struct Journal {
    /// The number of the first entry.
    first: usize,
    entries: Vec<Entry>,
    /// The buffers of all the entries, end to end.
    uses: Vec<(Arc<Poison>, Use)>,
    /// Collected failures that no call has returned, each with the thread that launched it.
    unreported: Vec<(ThreadId, Fault)>,
}

struct Entry {
    work: Work,
    launcher: ThreadId,
    use_count: usize,
}

pub(super) enum Work {
    Kernel(&'static str, Option<Locator>),
    /// Any number of replays. A graph has records of its own.
    Replays(Arc<Graph>),
    Copy,
    /// A kernel from another compiler, which has no record.
    Foreign,
}

fn this_thread() -> ThreadId {
    thread_local!(static ID: ThreadId = std::thread::current().id());
    ID.with(|id| *id)
}

impl Journal {
    pub fn is_full(&self) -> bool {
        self.entries.len() == ENTRIES
    }

    /// The number of the next entry. Its record is this modulo [`ENTRIES`].
    pub fn end(&self) -> usize {
        self.first + self.entries.len()
    }

    pub fn add(&mut self, work: Work, uses: &dyn BufferUses) {
        self.entries.push(Entry { work, launcher: this_thread(), use_count: uses.count() });
        self.uses.extend(uses.iter().map(|buffer| (buffer.poison.clone(), buffer.how)));
    }

    /// As [`add`](Self::add), for work that is wholly queued. It clears the poison that the work will
    /// overwrite.
    pub fn add_queued(&mut self, work: Work, uses: &dyn BufferUses) {
        self.add(work, uses);
        uses.update_poison(&Ok(()));
    }

    /// Gives the newest entry a locator for its fault.
    pub fn add_locator(&mut self, locator: Locator) {
        if let Some(Entry { work: Work::Kernel(_, place), .. }) = self.entries.last_mut() {
            *place = Some(locator);
        }
    }

    /// Removes the entries before number `end`, whose failures need no more attention.
    pub fn forget_before(&mut self, end: usize) {
        let count = end.saturating_sub(self.first);
        self.uses.drain(..self.entries.drain(..count).map(|entry| entry.use_count).sum::<usize>());
        self.first += count;
    }

    /// Poisons what the operations' failures affect, and removes all the entries. They have all
    /// finished, and `records` is the whole ring.
    pub fn spread_poison(&mut self, records: &[Record], stream: &Stream) -> Result<()> {
        // A graph's records do not say which replay failed, so its fault counts for each.
        let mut replayed = HashMap::new();
        for entry in &self.entries {
            if let Work::Replays(graph) = &entry.work
                && let Vacant(place) = replayed.entry(Arc::as_ptr(graph))
            {
                place.insert(graph.take_fault(stream)?);
            }
        }
        let mut rest = self.uses.as_slice();
        for (entry, number) in self.entries.iter().zip(self.first..) {
            let uses = rest.split_off(..entry.use_count).unwrap_or_default();
            // A poisoned input takes precedence: it may be what made this launch fail.
            let mut inputs = uses.iter().filter(|(_, how)| *how != Use::Overwrite);
            let fault = inputs.find_map(|(poison, _)| poison.get()).or_else(|| {
                let record = &records[number % ENTRIES];
                let fault = match &entry.work {
                    Work::Kernel(name, locator) => {
                        has_failed(record).then(|| decode(name, locator.as_ref(), record))
                    }
                    Work::Replays(graph) => replayed[&Arc::as_ptr(graph)].clone(),
                    Work::Copy | Work::Foreign => None,
                }?;
                if !self.unreported.iter().any(|(_, known)| Arc::ptr_eq(&known.0, &fault.0)) {
                    self.unreported.push((entry.launcher, fault.clone()));
                }
                Some(fault)
            });
            for (poison, _) in uses.iter().filter(|(_, how)| *how != Use::Read) {
                poison.set(fault.clone());
            }
        }
        self.forget_before(self.end());
        Ok(())
    }

    /// Removes the oldest unreported failure that is `wanted`, and fails with it.
    fn report(&mut self, wanted: impl Fn(ThreadId, &Fault) -> bool) -> Result<()> {
        match self.unreported.iter().position(|(launcher, fault)| wanted(*launcher, fault)) {
            Some(found) => Err(Error::Kernel(self.unreported.remove(found).1)),
            None => Ok(()),
        }
    }

    pub fn report_any(&mut self) -> Result<()> {
        self.report(|_, _| true)
    }

    /// Fails if the buffer is poisoned: with `Error::Kernel` if the cause is unreported, and
    /// otherwise with `Error::Poisoned`.
    pub fn report_poison(&mut self, poison: &Poison) -> Result<()> {
        let Some(cause) = poison.get() else { return Ok(()) };
        self.report(|_, fault| Arc::ptr_eq(&fault.0, &cause.0))?;
        Err(Error::Poisoned(cause))
    }

    /// Fails if the buffer is poisoned, or else with an unreported failure of this thread's
    /// launches.
    pub fn check_poison(&mut self, poison: &Poison) -> Result<()> {
        self.report_poison(poison)?;
        self.report(|launcher, _| launcher == this_thread())
    }
}
