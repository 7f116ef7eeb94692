//! From steps to the instructions of the tape.

use super::graph::commutes;
use super::step::{Operands, Slot, Source, Step};
use warpwise_gpu::kernels::formula::place::{ACCUMULATOR, CONSTANT, NOWHERE};
use warpwise_gpu::kernels::formula::{Instruction, Op, code};

/// It takes the steps, so that they are freed before the instructions are copied to a device.
pub fn encode(pieces: Vec<Vec<Step>>) -> Vec<Instruction> {
    let mut instructions = Vec::with_capacity(pieces.iter().map(Vec::len).sum::<usize>() + 1);
    // The slot whose value is also in the accumulator.
    let mut held = None;
    instructions.extend(pieces.into_iter().flatten().map(|step| instruction(step, &mut held)));
    skip_unread_writes(&mut instructions);
    // The kernel fetches one instruction past the last.
    instructions.push(bytemuck::Zeroable::zeroed());
    instructions
}

fn instruction(step: Step, held: &mut Option<Slot>) -> Instruction {
    let only = |slot| Operands::from_iter([Source::Value(slot)]);
    let (code, mut index, operands, to) = match step {
        Step::Load { port, to } => (code::LOAD, port, Operands::default(), to),
        Step::Restore { row, to } => (code::RESTORE, row, Operands::default(), to),
        Step::Store { port, from } => (code::STORE, port, only(from), NOWHERE),
        Step::Spill { row, from } => (code::SPILL, row, only(from), NOWHERE),
        Step::Apply { op, operands, to } => (op as u8, 0, operands, to),
    };
    let (mut places, mut constant) = ([NOWHERE; 2], 0.0);
    for (at, source) in operands.iter().enumerate() {
        match source {
            Source::Value(slot) if at == 2 => index = slot.into(),
            Source::Value(slot) if *held == Some(slot) => places[at] = ACCUMULATOR,
            Source::Value(slot) => places[at] = slot,
            Source::Constant(value) => {
                places[at] = CONSTANT;
                constant = value;
                index = (value as f32).to_bits();
            }
        }
    }
    if matches!(step, Step::Apply { op, .. } if commutes(op)) && places[1] == ACCUMULATOR {
        places.swap(0, 1);
    }
    *held = match step {
        Step::Store { from, .. } | Step::Spill { from, .. } => Some(from),
        _ => Some(to),
    };
    Instruction { fields: u32::from_le_bytes([code, places[0], places[1], to]), index, constant }
}

/// A result that is read only from the accumulator is never written to its slot.
fn skip_unread_writes(instructions: &mut [Instruction]) {
    let mut is_read = [false; 256];
    for instruction in instructions.iter_mut().rev() {
        let [code, first, second, to] = instruction.fields.to_le_bytes();
        if !std::mem::take(&mut is_read[usize::from(to)]) {
            instruction.fields = u32::from_le_bytes([code, first, second, NOWHERE]);
        }
        let has_third = Op::ALL.get(usize::from(code)).is_some_and(|op| op.arity() == 3);
        let third = if has_third { instruction.index as u8 } else { NOWHERE };
        for place in [first, second, third] {
            is_read[usize::from(place)] = true;
        }
    }
}
