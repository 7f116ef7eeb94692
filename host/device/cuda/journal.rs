//! Which launches failed, and which arrays that spoils.
//!
//! Each queued operation has an entry here and a record on the GPU. If any record is filled in,
//! replaying the entries in order carries the failure to exactly the arrays that depend on it.

use crate::device::buffer::Health;
use crate::device::{Use, Uses};
use crate::error::Details;
use crate::{Error, Fault, Result};
use std::fmt::Write;
use std::sync::Arc;
use std::thread::ThreadId;
use warpwise_gpu::__private::{Meeting, Record, tag};

/// The operations that can be queued before the host looks at their records.
pub(super) const ENTRIES: usize = 1024;

#[derive(Default)]
pub(super) struct Journal {
    entries: Vec<Entry>,
    /// The buffers of all the entries, end to end.
    uses: Vec<(Arc<Health>, Use)>,
    unreported: Vec<(ThreadId, Fault)>,
}

struct Entry {
    kernel: &'static str,
    launcher: ThreadId,
    uses: usize,
}

fn this_thread() -> ThreadId {
    thread_local!(static ID: ThreadId = std::thread::current().id());
    ID.with(|id| *id)
}

impl Journal {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn add(&mut self, kernel: &'static str, uses: &Uses) {
        self.entries.push(Entry { kernel, launcher: this_thread(), uses: uses.len() });
        self.uses.extend(uses.iter().map(|(buffer, how)| (buffer.health.clone(), *how)));
    }

    /// Ends the entries, given their records, or none if no launch failed.
    pub fn settle(&mut self, records: &[Record]) {
        let mut rest = self.uses.as_slice();
        for (entry, record) in self.entries.iter().zip(records) {
            let uses = rest.split_off(..entry.uses).unwrap_or_default();
            // A launch that read garbage may well fail too, but that is not the cause.
            let mut inputs = uses.iter().filter(|(_, how)| *how != Use::Overwrite);
            let fault = inputs.find_map(|(health, _)| health.get()).or_else(|| {
                let fault = (record.claimed != 0).then(|| decode(entry.kernel, record))?;
                self.unreported.push((entry.launcher, fault.clone()));
                Some(fault)
            });
            for (health, _) in uses.iter().filter(|(_, how)| *how != Use::Read) {
                health.set(fault.clone());
            }
        }
        self.entries.clear();
        self.uses.clear();
    }

    fn report(&mut self, wanted: impl Fn(ThreadId, &Fault) -> bool) -> Result<()> {
        match self.unreported.iter().position(|(launcher, fault)| wanted(*launcher, fault)) {
            Some(found) => Err(Error::Kernel(self.unreported.remove(found).1)),
            None => Ok(()),
        }
    }

    pub fn report_any(&mut self) -> Result<()> {
        self.report(|_, _| true)
    }

    /// Fails with what spoilt this buffer: as a kernel's failure once, and then as poison.
    pub fn report_poison(&mut self, health: &Health) -> Result<()> {
        let Some(cause) = health.get() else { return Ok(()) };
        self.report(|_, fault| Arc::ptr_eq(&fault.0, &cause.0))?;
        Err(Error::Poisoned(cause))
    }

    /// Fails with what spoilt this buffer, or else with a failure of this thread's own launches.
    pub fn vouch(&mut self, health: &Health) -> Result<()> {
        self.report_poison(health)?;
        self.report(|launcher, _| launcher == this_thread())
    }
}

fn decode(kernel: &'static str, record: &Record) -> Fault {
    let file = record.file.get(..record.file_len as usize).unwrap_or_default();
    let mut rest = record.message.get(..record.message_len as usize).unwrap_or_default();
    let mut message = String::new();
    loop {
        let text = rest.iter().position(|byte| *byte >= tag::UNSIGNED).unwrap_or(rest.len());
        message += &String::from_utf8_lossy(&rest[..text]);
        let Some(([kind, bytes @ ..], after)) = rest[text..].split_first_chunk::<9>() else {
            break;
        };
        let bits = u64::from_le_bytes(*bytes);
        _ = match *kind {
            tag::SIGNED => write!(message, "{}", bits as i64),
            tag::F32 => write!(message, "{}", f32::from_bits(bits as u32)),
            tag::F64 => write!(message, "{}", f64::from_bits(bits)),
            tag::MEETING => {
                message.write_str(Meeting::ALL.get(bits as usize).map_or("barrier", |m| m.name()))
            }
            _ => write!(message, "{bits}"),
        };
        rest = after;
    }
    let Record { line, column, block, thread, .. } = *record;
    let file = String::from_utf8_lossy(file).into();
    Details { kernel, file, line, column, block, thread, message }.into()
}
