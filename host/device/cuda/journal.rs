//! Which operations failed, and which buffers that poisons.
//!
//! Each queued operation has an entry here and a record on the GPU. If any record is filled in,
//! replaying the entries in order carries the failure to exactly the buffers that depend on it.

use super::record::decode;
use crate::device::backend::BufferUses;
use crate::device::poison::{Poison, Use};
use crate::error::Locator;
use crate::{Error, Fault, Result};
use std::sync::Arc;
use std::thread::ThreadId;
use warpwise_gpu::__private::Record;

/// The operations that can be queued before the host looks at their records.
pub(super) const ENTRIES: usize = 1024;

#[derive(Default)]
pub(super) struct Journal {
    entries: Vec<Entry>,
    /// The buffers of all the entries, end to end.
    uses: Vec<(Arc<Poison>, Use)>,
    /// Collected failures that no call has returned, each with the thread that launched it.
    unreported: Vec<(ThreadId, Fault)>,
}

struct Entry {
    kernel: &'static str,
    launcher: ThreadId,
    use_count: usize,
    locator: Option<Locator>,
}

fn this_thread() -> ThreadId {
    thread_local!(static ID: ThreadId = std::thread::current().id());
    ID.with(|id| *id)
}

impl Journal {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn add(&mut self, kernel: &'static str, uses: &dyn BufferUses) {
        let (launcher, use_count) = (this_thread(), uses.count());
        self.entries.push(Entry { kernel, launcher, use_count, locator: None });
        self.uses.extend(uses.iter().map(|buffer| (buffer.poison.clone(), buffer.how)));
    }

    /// Gives the newest entry a locator for its fault.
    pub fn add_locator(&mut self, locator: Locator) {
        if let Some(entry) = self.entries.last_mut() {
            entry.locator = Some(locator);
        }
    }

    /// Poisons what the finished operations' failures affect, and removes all the entries.
    /// `records` has one for each entry, or is empty if no launch failed.
    pub fn replay(&mut self, records: &[Record]) {
        let mut rest = self.uses.as_slice();
        for (entry, record) in self.entries.iter().zip(records) {
            let uses = rest.split_off(..entry.use_count).unwrap_or_default();
            // A poisoned input takes precedence: it may be what made this launch fail.
            let mut inputs = uses.iter().filter(|(_, how)| *how != Use::Overwrite);
            let fault = inputs.find_map(|(poison, _)| poison.get()).or_else(|| {
                let has_failed = record.state & Record::FAILED != 0;
                let mut fault = has_failed.then(|| decode(entry.kernel, record))?;
                if let Some(locator) = &entry.locator {
                    fault = fault.located(locator);
                }
                self.unreported.push((entry.launcher, fault.clone()));
                Some(fault)
            });
            for (poison, _) in uses.iter().filter(|(_, how)| *how != Use::Read) {
                poison.set(fault.clone());
            }
        }
        self.entries.clear();
        self.uses.clear();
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
