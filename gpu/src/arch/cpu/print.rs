//! Printed lines on the host: a GPU's, the CPU device's, and those of a function that is simply called.

use super::format::decode;
use super::runtime::{Context, with_context};
use super::std::string::String;
use super::std::vec::Vec;
use super::std::{self, eprintln, vec};
use crate::fault::PRINT_BYTES;

/// Encoded lines, and the number that did not fit after them.
#[derive(Default)]
pub struct Printed {
    pub bytes: Vec<u8>,
    pub dropped: u64,
}

impl Printed {
    pub fn add(&mut self, line: &[u8]) {
        if self.dropped == 0 && self.bytes.len() + line.len() <= PRINT_BYTES {
            self.bytes.extend_from_slice(line);
        } else {
            self.dropped += 1;
        }
    }

    /// It uses `std`'s macros, so that a test harness captures the lines.
    pub fn show(&self) {
        let mut output = String::new();
        let flush = |output: &mut String| {
            if !output.is_empty() {
                std::print!("{}", core::mem::take(output));
            }
        };
        decode(&self.bytes, |line, to_stderr| {
            if to_stderr {
                flush(&mut output);
                eprintln!("{line}");
            } else {
                output.extend([line, "\n"]);
            }
        });
        flush(&mut output);
        if self.dropped != 0 {
            let (dropped, mebibytes) = (self.dropped, PRINT_BYTES >> 20);
            eprintln!(
                "warning: kernels printed more than the buffer of {mebibytes} MiB holds; lines dropped: \
                 {dropped}"
            );
        }
    }
}

/// Calls `write` with room for a line of `len` bytes.
pub fn print(len: usize, write: impl FnOnce(*mut u8)) {
    let mut bytes = vec![0; len];
    write(bytes.as_mut_ptr());
    match Context::is_entered() {
        true => with_context(|context| context.runtime().print(&bytes)),
        false => Printed { bytes, dropped: 0 }.show(),
    }
}
