//! The records in which GPU threads report their failures.

use super::stream::Stream;
use crate::error::{Details, Locator};
use crate::{Fault, Result};
use bytemuck::Zeroable;
use warpwise_gpu::__private::{Record, Report, runtime};

/// An array of records in device memory.
#[derive(Clone, Copy)]
pub(super) struct Records {
    pub address: usize,
    pub len: usize,
    /// The addresses of the alarm and of the printed lines, which they share.
    pub alarm: usize,
    pub lines: usize,
}

impl Records {
    pub fn report(&self, index: usize) -> Report {
        Report { record: (self.address + index * size_of::<Record>()) as u64 }
    }

    /// Readies them for launches.
    pub fn reset(&self, stream: &Stream) -> Result<()> {
        let blank =
            Record { alarm: self.alarm as u64, lines: self.lines as u64, ..Record::zeroed() };
        stream.upload(self.address, bytemuck::cast_slice(&vec![blank; self.len]))
    }

    pub fn download(&self, stream: &Stream) -> Result<Vec<Record>> {
        let mut records = bytemuck::zeroed_vec::<Record>(self.len);
        // SAFETY: the copy fills `records` exactly.
        unsafe {
            stream.download(self.address, records.as_mut_ptr().cast(), size_of_val(&*records))
        }?;
        Ok(records)
    }
}

pub(super) fn has_failed(record: &Record) -> bool {
    record.state & Record::FAILED != 0
}

pub(super) fn decode(kernel: &'static str, locator: Option<&Locator>, record: &Record) -> Fault {
    let file = record.file.get(..record.file_len as usize).unwrap_or_default();
    let message = record.message.get(..record.message_len as usize).unwrap_or_default();
    let message = runtime::decode(message, |_, _| {});
    let Record { line, column, block, thread, .. } = *record;
    let file = String::from_utf8_lossy(file).into();
    let details =
        Details { kernel, file, line, column, block, thread, message, ..Details::default() };
    Details { elements: locator.map(|locate| locate(&details)).unwrap_or_default(), ..details }
        .into()
}
