//! Decoding the record that a failed GPU thread leaves.
//!
//! The GPU formats nothing. Its message is UTF-8 text in which each number is a tag byte, which no
//! text contains, followed by 8 little-endian bytes.

use crate::Fault;
use crate::error::Details;
use std::fmt::Write;
use warpwise_gpu::__private::{Meeting, Record, tag};

pub(super) fn decode(kernel: &'static str, record: &Record) -> Fault {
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
    Details { kernel, file, line, column, block, thread, message, ..Details::default() }.into()
}
