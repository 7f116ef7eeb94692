//! Formulas that are known only at run time.
//!
//! `tape` interprets one. `routine` is never launched: its PTX is where the host gets each
//! operation's code when it compiles one, so both ways give the same bits.

mod frame;
mod machine;
pub mod operation;

pub use frame::{Axis, Frame, port};
pub use machine::{Build, Instruction, code, place, tape};
pub use operation::{LANES, Op};

use crate::prelude::*;

/// Whether `f64` holds the 64-bit integer with these bits.
#[inline(always)]
pub fn fits_double(bits: u64, signed: bool) -> bool {
    let magnitude = if signed { (bits as i64).unsigned_abs() } else { bits };
    magnitude.leading_zeros() + magnitude.trailing_zeros() >= u64::BITS - f64::MANTISSA_DIGITS
}

/// A 64-bit integer as `f64`. `lost` gets the bits of one that had to be rounded.
#[broadcast]
pub fn widen(bits: u64, signed: bool, lost: &[Atomic<u64>]) -> f64 {
    if !fits_double(bits, signed) {
        lost[0].max(bits);
    }
    if signed { bits as i64 as f64 } else { bits as f64 }
}
