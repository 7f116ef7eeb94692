//! From steps to the instructions of the tape.
//!
//! Two peephole optimisations save accesses to shared memory. An operand that is the previous
//! result is read from the accumulator, and a result that is read only from there is not stored.

use crate::formula::graph::commutes;
use crate::formula::schedule::{Operands, Slot, Source, Step};
use warpwise_gpu::kernels::formula::location::{ACCUMULATOR, CONSTANT, NOWHERE};
use warpwise_gpu::kernels::formula::{Instruction, Op, opcode};

/// Takes the steps by value, so that they are freed before the instructions are copied to a device.
pub fn encode(pieces: Vec<Vec<Step>>) -> Vec<Instruction> {
    let mut instructions = Vec::with_capacity(pieces.iter().map(Vec::len).sum::<usize>() + 1);
    // The slot whose value is also in the accumulator.
    let mut in_accumulator = None;
    instructions
        .extend(pieces.into_iter().flatten().map(|step| instruction(step, &mut in_accumulator)));
    remove_dead_stores(&mut instructions);
    // The kernel prefetches one instruction past the last.
    instructions.push(bytemuck::Zeroable::zeroed());
    instructions
}

fn instruction(step: Step, in_accumulator: &mut Option<Slot>) -> Instruction {
    let only = |slot| Operands::from_iter([Source::Value(slot)]);
    let (code, mut index, operands, to) = match step {
        Step::Load { binding, to } => (opcode::LOAD, binding, Operands::default(), to),
        Step::Restore { row, to } => (opcode::RESTORE, row, Operands::default(), to),
        Step::Store { binding, from } => (opcode::STORE, binding, only(from), NOWHERE),
        Step::Spill { row, from } => (opcode::SPILL, row, only(from), NOWHERE),
        Step::Apply { op, operands, to } => (op as u8, 0, operands, to),
    };
    let mut locations = [NOWHERE; 2];
    let mut constant = 0.0;
    for (at, source) in operands.iter().enumerate() {
        match source {
            Source::Value(slot) if at == 2 => index = slot.into(),
            Source::Value(slot) if *in_accumulator == Some(slot) => locations[at] = ACCUMULATOR,
            Source::Value(slot) => locations[at] = slot,
            Source::Constant(value) => {
                locations[at] = CONSTANT;
                constant = value;
                index = (value as f32).to_bits();
            }
        }
    }
    if matches!(step, Step::Apply { op, .. } if commutes(op)) && locations[1] == ACCUMULATOR {
        locations.swap(0, 1);
    }
    *in_accumulator = match step {
        Step::Store { from, .. } | Step::Spill { from, .. } => Some(from),
        _ => Some(to),
    };
    Instruction {
        fields: u32::from_le_bytes([code, locations[0], locations[1], to]),
        index,
        constant,
    }
}

/// Dead-store elimination, by a backward pass over which slots are read later.
fn remove_dead_stores(instructions: &mut [Instruction]) {
    let mut is_read = [false; 256];
    for instruction in instructions.iter_mut().rev() {
        let [code, first, second, to] = instruction.fields.to_le_bytes();
        if !std::mem::take(&mut is_read[usize::from(to)]) {
            instruction.fields = u32::from_le_bytes([code, first, second, NOWHERE]);
        }
        let has_third = Op::ALL.get(usize::from(code)).is_some_and(|op| op.arity() == 3);
        let third = if has_third { instruction.index as u8 } else { NOWHERE };
        for location in [first, second, third] {
            is_read[usize::from(location)] = true;
        }
    }
}
