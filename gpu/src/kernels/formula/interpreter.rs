//! The tape interpreter.
//!
//! The tape is a straight list of instructions for an accumulator machine. Each thread executes the
//! whole tape on its tile, a few adjacent elements, so that one decoding serves them all. The
//! latest result is in the accumulator. Older ones are in slots: the machine's registers, which are
//! kept in shared memory that no other thread touches. Values that do not fit are spilled to global
//! memory.
//!
//! On a GPU, decoding an instruction takes several branches, which cost more than most operations do.
//! So each instruction ends with a *tail*, which is quick to decode: it multiplies by a constant, multiplies by a
//! slot, and adds a slot or a constant. Most products and sums of a formula fit in tails.

use super::frame::{Frame, ThreadTile};
use super::operation::apply;
use crate::arch::lanes;
use crate::prelude::*;
use crate::{Shared, arch};

/// The tape kernel's sizes on one kind of device.
#[derive(Clone, Copy)]
pub struct TapeConfig {
    /// The size of a thread's tile.
    pub tile_bytes: usize,
    /// The threads of a block.
    pub threads: usize,
}

impl TapeConfig {
    /// A tile takes eight registers.
    pub const GPU: Self = Self { tile_bytes: 32, threads: 64 };
    /// A loop over a tile is long enough to amortise the decoding, and 16 tiles fit the L1 cache.
    pub const CPU: Self = Self { tile_bytes: 2048, threads: 1 };
    const CURRENT: Self = if lanes::IN_REGISTERS { Self::GPU } else { Self::CPU };
}

/// The opcodes that are no values of `Op`. An instruction's payload is their `index`.
pub mod opcode {
    /// Reads the input with binding `index`.
    pub const LOAD: u8 = 128;
    /// Reads scratch row `index`.
    pub const RESTORE: u8 = 129;
    /// Writes the output with binding `index`.
    pub const STORE: u8 = 130;
    /// Writes scratch row `index`.
    pub const SPILL: u8 = 131;
    /// No operation: `first`, which is no constant, goes straight to the tail.
    pub const KEEP: u8 = 132;
}

/// Where an operand or a result is. Any lower number is a slot.
pub mod location {
    pub const ACCUMULATOR: u8 = 253;
    pub const CONSTANT: u8 = 254;
    pub const NOWHERE: u8 = 255;
}

/// The bits of [`Instruction::scale`]. With neither, the scale is 1.
pub mod scale {
    pub const CONSTANT: u8 = 1;
    pub const NEGATED: u8 = 2;
}

/// `accumulator = opcode(first, second, third) * scale * factor + term`, rounded at each step. That is then
/// copied to the slot `to`.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub struct Instruction {
    pub opcode: u8,
    pub first: u8,
    pub second: u8,
    pub to: u8,
    /// A slot, for an operation with three operands.
    pub third: u8,
    pub scale: u8,
    /// A slot, or nowhere.
    pub factor: u8,
    /// A slot, the constant, or nowhere.
    pub term: u8,
    /// A binding, a scratch row, or the bits of the constant in the tape's precision.
    pub payload: u64,
}

/// Executes `instructions` on `rounds` tiles in each thread. The last instruction is padding: it is
/// prefetched, but not executed.
///
/// # Safety
/// The addresses in `frame` are valid, `instructions` name only its bindings and rows, `slots` has
/// every slot that they name, and a block has [`TapeConfig::threads`] threads.
#[kernel(T = [f32, f64], max_threads = 64, min_blocks = 8, precompile)]
pub unsafe fn tape<T: Float>(
    thread: Thread,
    frame: Frame,
    rounds: u32,
    instructions: &[Instruction],
    slots: &[SharedCell<T>],
) {
    const BYTES: usize = TapeConfig::CURRENT.tile_bytes;
    let width = BYTES / size_of::<T>();
    let slots = slots.as_ptr().cast::<u8>().cast_mut().wrapping_add(16 * thread.in_block());
    for round in 0..rounds as usize {
        let block_tile = thread.block().index() * rounds as usize + round;
        let offset = (block_tile * TapeConfig::CURRENT.threads + thread.in_block()) * width;
        let valid = (frame.count as usize).saturating_sub(offset).min(width);
        let tile = ThreadTile { frame: &frame, offset: offset as u32, valid };
        if valid == 0 {
            return;
        }
        lanes::vectorised(
            #[inline(always)]
            || {
                // SAFETY: the caller's promise.
                unsafe {
                    match size_of::<T>() {
                        4 => interpret::<T, { BYTES / 4 }>(tile, instructions, slots),
                        _ => interpret::<T, { BYTES / 8 }>(tile, instructions, slots),
                    }
                }
            },
        );
    }
}

/// # Safety
/// As for [`tape`], except that `slots` is the address of this thread's first vector in slot 0.
#[inline(always)]
unsafe fn interpret<T: Float, const N: usize>(
    tile: ThreadTile,
    instructions: &[Instruction],
    slots: *mut u8,
) {
    // The threads' 16-byte vectors are interleaved, so that a warp has no bank conflicts.
    const PITCH: usize = 16 * TapeConfig::CURRENT.threads;
    const SLOT_BYTES: usize = TapeConfig::CURRENT.tile_bytes * TapeConfig::CURRENT.threads;
    let slot = |index: u8| slots.wrapping_add(usize::from(index) * SLOT_BYTES);
    // SAFETY: an instruction is 16 aligned bytes of an array.
    let fetch =
        |instruction: *const Instruction| unsafe { arch::load_packed(instruction.cast(), 16) };
    let [_, .., padding] = instructions else { return };
    let mut current = instructions.as_ptr();
    let mut next = fetch(current);
    let mut accumulator = [T::ZERO; N];
    let mut buffer = [T::ZERO; N];
    while !core::ptr::eq(current, padding) {
        // Prefetching the next instruction hides the latency of its load.
        current = current.wrapping_add(1);
        let [head, tail, index, high] = core::mem::replace(&mut next, fetch(current));
        let ([code, first, second, to], [third, flags, factor, term]) =
            (head.to_le_bytes(), tail.to_le_bytes());
        let constant: T =
            crate::element::from_bits((u64::from(high) << 32 | u64::from(index)).into());
        // SAFETY: the caller's promise. No slot is written while `other` borrows one.
        unsafe {
            if code == opcode::KEEP {
                if first < location::ACCUMULATOR {
                    lanes::load::<T, Shared, N>(slot(first), PITCH, &mut accumulator);
                }
            } else {
                let other = if second < location::ACCUMULATOR {
                    lanes::borrow(slot(second), PITCH, &mut buffer)
                } else {
                    match second {
                        location::ACCUMULATOR => buffer = accumulator,
                        location::CONSTANT => buffer.fill(constant),
                        _ => {}
                    }
                    &buffer
                };
                if first < location::ACCUMULATOR {
                    lanes::load::<T, Shared, N>(slot(first), PITCH, &mut accumulator);
                } else if first == location::CONSTANT {
                    accumulator.fill(constant);
                }
                match code {
                    ..opcode::LOAD => apply(code, tile.valid, &mut accumulator, other, || {
                        let mut values = [T::ZERO; N];
                        lanes::load::<T, Shared, N>(slot(third), PITCH, &mut values);
                        values
                    }),
                    opcode::LOAD => tile.load(index, &mut accumulator),
                    opcode::RESTORE => tile.read(tile.address::<T>(index, true), &mut accumulator),
                    _ => {
                        // Compilers may change a NaN's sign and payload, so store a canonical one.
                        for element in &mut accumulator {
                            *element = if element.is_nan() { canonical_nan() } else { *element };
                        }
                        tile.write(tile.address::<T>(index, code == opcode::SPILL), &accumulator);
                    }
                }
            }
            // Multiplying by 1 and adding −0 change nothing. For `f32` on a GPU they cost less than a branch.
            let is_cheap = lanes::IN_REGISTERS && size_of::<T>() == 4;
            if is_cheap || flags != 0 {
                let size = if flags & scale::CONSTANT != 0 { constant } else { T::ONE };
                let scale = if flags & scale::NEGATED != 0 { -size } else { size };
                accumulator.iter_mut().for_each(|element| *element = *element * scale);
            }
            if factor != location::NOWHERE {
                let factors = lanes::borrow(slot(factor), PITCH, &mut buffer);
                accumulator
                    .iter_mut()
                    .zip(factors)
                    .for_each(|(element, it)| *element = *element * *it);
            }
            if term < location::ACCUMULATOR {
                let terms = lanes::borrow(slot(term), PITCH, &mut buffer);
                accumulator
                    .iter_mut()
                    .zip(terms)
                    .for_each(|(element, it)| *element = *element + *it);
            } else if is_cheap || term == location::CONSTANT {
                let term = if term == location::CONSTANT { constant } else { -T::ZERO };
                accumulator.iter_mut().for_each(|element| *element = *element + term);
            }
            if to != location::NOWHERE {
                lanes::store::<T, Shared, N>(slot(to), PITCH, &accumulator);
            }
        }
    }
}

/// The quiet NaN with no sign and no payload.
#[inline(always)]
fn canonical_nan<T: Float>() -> T {
    crate::element::from_bits(if size_of::<T>() == 4 { 0x7fc0 << 16 } else { 0x7ff8 << 48 })
}
