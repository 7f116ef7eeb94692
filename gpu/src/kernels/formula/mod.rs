//! Formulas that are known only at run time.
//!
//! The `tape` kernel interprets a formula. The `routine` kernel is never launched: when the host
//! compiles a formula, it copies each operation's code from that kernel's PTX. So interpreted and
//! compiled formulas give the same bits.

mod frame;
mod interpreter;
pub mod operation;

pub use frame::{Frame, binding};
pub use interpreter::{Instruction, TapeConfig, location, opcode, scale, tape};
pub use operation::{LANES, Op};

use crate::prelude::*;

/// Whether `f64` represents exactly the 64-bit integer with these bits.
#[inline(always)]
pub fn fits_double(bits: u64, signed: bool) -> bool {
    let magnitude = if signed { (bits as i64).unsigned_abs() } else { bits };
    magnitude.leading_zeros() + magnitude.trailing_zeros() >= u64::BITS - f64::MANTISSA_DIGITS
}

/// Converts a 64-bit integer to `f64`. If any has to be rounded, `inexact[0]` gets its bits.
#[broadcast]
pub fn widen(bits: u64, signed: bool, inexact: &[Atomic<u64>]) -> f64 {
    if !fits_double(bits, signed) {
        inexact[0].max(bits);
    }
    if signed { bits as i64 as f64 } else { bits as f64 }
}
