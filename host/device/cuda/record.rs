//! The records in which GPU threads report their failures.
//!
//! The GPU formats nothing. Its message is UTF-8 text in which each number is a tag byte, which no
//! text contains, followed by 8 little-endian bytes.

use super::stream::Stream;
use crate::error::{Details, Locator};
use crate::{Fault, Result};
use bytemuck::Zeroable;
use std::fmt::Write;
use warpwise_gpu::__private::{Meeting, Record, Report, tag};

/// An array of records in device memory.
#[derive(Clone, Copy)]
pub(super) struct Records {
    pub address: usize,
    pub len: usize,
    /// The address of the alarm that they share.
    pub alarm: usize,
}

impl Records {
    pub fn report(&self, index: usize) -> Report {
        Report { record: (self.address + index * size_of::<Record>()) as u64 }
    }

    /// Readies them for launches.
    pub fn reset(&self, stream: &Stream) -> Result<()> {
        let blank = Record { alarm: self.alarm as u64, ..Record::zeroed() };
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
    let mut rest = record.message.get(..record.message_len as usize).unwrap_or_default();
    let mut message = String::new();
    loop {
        let text_len = rest.iter().position(|byte| *byte >= tag::UNSIGNED).unwrap_or(rest.len());
        message += &String::from_utf8_lossy(&rest[..text_len]);
        let Some(([kind, bytes @ ..], after)) = rest[text_len..].split_first_chunk::<9>() else {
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
    let details =
        Details { kernel, file, line, column, block, thread, message, ..Details::default() };
    Details { elements: locator.map(|locate| locate(&details)).unwrap_or_default(), ..details }
        .into()
}
