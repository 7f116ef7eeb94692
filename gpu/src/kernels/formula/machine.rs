//! The tape interpreter.
//!
//! Each thread runs the whole tape over a run of adjacent elements. The newest value is in an
//! accumulator, and older ones in slots of shared memory that no other thread touches.

use super::frame::{Frame, Run};
use super::operation::apply;
use crate::arch::lanes;
use crate::prelude::*;
use crate::{Shared, arch};

/// The sizes that the kernel has on a device.
#[derive(Clone, Copy)]
pub struct Build {
    /// The bytes of a run.
    pub run_bytes: usize,
    /// The threads of a block.
    pub threads: usize,
}

impl Build {
    /// A run is eight registers.
    pub const GPU: Self = Self { run_bytes: 32, threads: 64 };
    /// A run is a loop long enough to hide the decoding, and 16 of them fit the L1 cache.
    pub const CPU: Self = Self { run_bytes: 2048, threads: 1 };
    const HERE: Self = if lanes::IN_REGISTERS { Self::GPU } else { Self::CPU };
}

/// The codes beyond those of `Op`. `index` is a port, or a row of the scratch.
pub mod code {
    pub const LOAD: u8 = 128;
    pub const RESTORE: u8 = 129;
    pub const STORE: u8 = 130;
    pub const SPILL: u8 = 131;
}

/// Where an operand or a result is, if not in the slot of that number.
pub mod place {
    pub const ACCUMULATOR: u8 = 253;
    pub const CONSTANT: u8 = 254;
    pub const NOWHERE: u8 = 255;
}

/// `accumulator = code(first, second)`, which is then copied to the slot `to`.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub struct Instruction {
    /// `code`, `first`, `second` and `to`, from the low byte up.
    pub fields: u32,
    /// A port, a row, the slot of a third operand, or the bits of the constant as `f32`.
    pub index: u32,
    pub constant: f64,
}

/// Runs `instructions`, the last of which is only fetched, over `rounds` runs for each thread.
///
/// # Safety
/// The addresses in `frame` are valid, `instructions` names only its ports and rows, `slots` has
/// every slot that they name, and a block has the threads that [`Build`] gives.
#[kernel(T = [f32, f64], max_threads = 64, min_blocks = 8, precompile)]
pub unsafe fn tape<T: Float>(
    thread: Thread,
    frame: Frame,
    rounds: u32,
    instructions: &[Instruction],
    slots: &[SharedCell<T>],
) {
    const BYTES: usize = Build::HERE.run_bytes;
    let width = BYTES / size_of::<T>();
    let slots = slots.as_ptr().cast::<u8>().cast_mut().wrapping_add(16 * thread.in_block());
    for round in 0..rounds as usize {
        let turn = thread.block().index() * rounds as usize + round;
        let local = (turn * Build::HERE.threads + thread.in_block()) * width;
        let live = (frame.count as usize).saturating_sub(local).min(width);
        let run = Run { frame: &frame, local: local as u32, live };
        if live == 0 {
            return;
        }
        lanes::vectorised(
            #[inline(always)]
            || {
                // SAFETY: the caller's promise.
                unsafe {
                    match size_of::<T>() {
                        4 => play::<T, { BYTES / 4 }>(run, instructions, slots),
                        _ => play::<T, { BYTES / 8 }>(run, instructions, slots),
                    }
                }
            },
        );
    }
}

/// # Safety
/// The frame and the tape fit each other, and `slots` is this thread's first part of slot 0.
#[inline(always)]
unsafe fn play<T: Float, const N: usize>(run: Run, instructions: &[Instruction], slots: *mut u8) {
    // The threads' parts are interleaved, so that a warp reads adjacent memory.
    const GAP: usize = 16 * Build::HERE.threads;
    const SLOT: usize = Build::HERE.run_bytes * Build::HERE.threads;
    let slot = |index: u8| slots.wrapping_add(usize::from(index) * SLOT);
    let fetch = |instruction: &Instruction| {
        // SAFETY: an instruction is 16 aligned bytes of an array.
        unsafe { arch::load_packed((&raw const *instruction).cast(), 16) }
    };
    let Some((head, rest)) = instructions.split_first() else { return };
    let (mut next, mut value, mut spare) = (fetch(head), [T::ZERO; N], [T::ZERO; N]);
    for ahead in rest {
        // Fetching one ahead hides the wait for it.
        let [fields, index, low, high] = core::mem::replace(&mut next, fetch(ahead));
        let [code, first, second, to] = fields.to_le_bytes();
        let constant: T = match size_of::<T>() {
            4 => f32::from_bits(index).cast(),
            _ => f64::from_bits(u64::from(high) << 32 | u64::from(low)).cast(),
        };
        // SAFETY: the caller's promise. No slot is written until `other` is done with.
        unsafe {
            let other = if second < place::ACCUMULATOR {
                lanes::borrow(slot(second), GAP, &mut spare)
            } else {
                match second {
                    place::ACCUMULATOR => spare = value,
                    place::CONSTANT => spare.fill(constant),
                    _ => {}
                }
                &spare
            };
            if first < place::ACCUMULATOR {
                lanes::load::<T, Shared, N>(slot(first), GAP, &mut value);
            } else if first == place::CONSTANT {
                value.fill(constant);
            }
            match code {
                ..code::LOAD => apply(code, run.live, &mut value, other, || {
                    let mut third = [T::ZERO; N];
                    lanes::load::<T, Shared, N>(slot(index as u8), GAP, &mut third);
                    third
                }),
                code::LOAD => run.load(index, &mut value),
                code::RESTORE => run.read(run.address::<T>(index, true), &mut value),
                _ => {
                    // Compilers may change which NaN comes out, so only one is ever stored.
                    for element in &mut value {
                        *element = if element.is_nan() { nan() } else { *element };
                    }
                    run.write(run.address::<T>(index, code == code::SPILL), &value);
                }
            }
            if to != place::NOWHERE {
                lanes::store::<T, Shared, N>(slot(to), GAP, &value);
            }
        }
    }
}

/// The quiet NaN with no sign and no payload.
#[inline(always)]
fn nan<T: Float>() -> T {
    crate::element::from_bits(if size_of::<T>() == 4 { 0x7fc0 << 16 } else { 0x7ff8 << 48 })
}
