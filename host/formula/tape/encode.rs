//! From steps to the instructions of the tape.
//!
//! Three peephole optimisations save work. An operand that is the previous result is read from the
//! accumulator. A result that is read only from there is not stored. And a product or a sum of the
//! accumulator moves into the tail of the instruction before it, where that has room.

use crate::formula::graph::commutes;
use crate::formula::schedule::{Operands, Slot, Source, Step};
use warpwise_gpu::kernels::formula::location::{ACCUMULATOR, CONSTANT, NOWHERE};
use warpwise_gpu::kernels::formula::{Instruction, Op, opcode, scale};

/// It changes nothing.
const EMPTY: Instruction = Instruction {
    opcode: opcode::KEEP,
    first: ACCUMULATOR,
    second: NOWHERE,
    to: NOWHERE,
    third: NOWHERE,
    scale: 0,
    factor: NOWHERE,
    term: NOWHERE,
    payload: 0,
};

/// Takes the steps by value, so that they are freed before the instructions are copied to a device.
pub fn encode(pieces: Vec<Vec<Step>>, double: bool) -> Vec<Instruction> {
    let mut instructions = Vec::with_capacity(pieces.iter().map(Vec::len).sum::<usize>() + 1);
    // The slot whose value is also in the accumulator.
    let mut in_accumulator = None;
    for steps in pieces {
        let plain = steps.iter().map(|step| instruction(step, &mut in_accumulator, double));
        instructions.extend(plain.map(|plain| in_tail(plain, double)));
    }
    remove_dead_stores(&mut instructions);
    instructions.dedup_by(|next, last| merge(last, next));
    // The kernel prefetches one instruction past the last.
    instructions.push(EMPTY);
    instructions
}

/// The step as an instruction with no tail.
#[inline]
fn instruction(step: &Step, in_accumulator: &mut Option<Slot>, double: bool) -> Instruction {
    let only = |slot| Operands::from_iter([Source::Value(slot)]);
    let (opcode, index, operands, to) = match *step {
        Step::Load { binding, to } => (opcode::LOAD, binding, Operands::default(), to),
        Step::Restore { row, to } => (opcode::RESTORE, row, Operands::default(), to),
        Step::Store { binding, from } => (opcode::STORE, binding, only(from), NOWHERE),
        Step::Spill { row, from } => (opcode::SPILL, row, only(from), NOWHERE),
        Step::Apply { op, operands, to } => (op as u8, 0, operands, to),
    };
    let mut locations = [NOWHERE; 3];
    let mut payload = index.into();
    for (at, source) in operands.iter().enumerate() {
        locations[at] = match source {
            Source::Value(slot) if at < 2 && *in_accumulator == Some(slot) => ACCUMULATOR,
            Source::Value(slot) => slot,
            Source::Constant(value) => {
                payload = if double { value.to_bits() } else { (value as f32).to_bits().into() };
                CONSTANT
            }
        };
    }
    let is_swapped = locations[1] == ACCUMULATOR || locations[0] == CONSTANT;
    if is_swapped && matches!(*step, Step::Apply { op, .. } if commutes(op)) {
        locations.swap(0, 1);
    }
    *in_accumulator = match *step {
        Step::Store { from, .. } | Step::Spill { from, .. } => Some(from),
        _ => Some(to),
    };
    let [first, second, third] = locations;
    Instruction { opcode, first, second, third, to, payload, ..EMPTY }
}

/// The same work as a tail alone, if it can be. Negating is exact, so `a - b` is `-b + a`.
fn in_tail(plain: Instruction, double: bool) -> Instruction {
    let Instruction { first, second, to, payload, .. } = plain;
    let tail = Instruction { first, to, payload, ..EMPTY };
    match (Op::ALL.get(usize::from(plain.opcode)), first, second) {
        (Some(Op::Mul), _, CONSTANT) => Instruction { scale: scale::CONSTANT, ..tail },
        (Some(Op::Mul), ..) if second != ACCUMULATOR => Instruction { factor: second, ..tail },
        (Some(Op::Add), ..) if second != ACCUMULATOR => Instruction { term: second, ..tail },
        (Some(Op::Neg), ..) => Instruction { scale: scale::NEGATED, ..tail },
        (Some(Op::Sub), _, CONSTANT) => Instruction {
            term: CONSTANT,
            payload: payload ^ 1 << if double { 63 } else { 31 },
            ..tail
        },
        (Some(Op::Sub), ..) if first != ACCUMULATOR => {
            Instruction { first: second, scale: scale::NEGATED, term: first, ..tail }
        }
        _ => plain,
    }
}

/// Dead-store elimination, by a backward pass over which slots are read later.
fn remove_dead_stores(instructions: &mut [Instruction]) {
    let mut is_read = [false; 256];
    for instruction in instructions.iter_mut().rev() {
        let Instruction { first, second, third, factor, term, to, .. } = *instruction;
        if !std::mem::take(&mut is_read[usize::from(to)]) {
            instruction.to = NOWHERE;
        }
        for location in [first, second, third, factor, term] {
            is_read[usize::from(location)] = true;
        }
    }
}

fn uses_payload(it: &Instruction) -> bool {
    (opcode::LOAD..opcode::KEEP).contains(&it.opcode)
        || [it.first, it.second, it.term].contains(&CONSTANT)
        || it.scale & scale::CONSTANT != 0
}

/// Has `last` do the work of `next` too, if it can. Products keep their order, as each is rounded.
fn merge(last: &mut Instruction, next: &Instruction) -> bool {
    let is_tail = next.opcode == opcode::KEEP && next.first == ACCUMULATOR;
    let has_room = last.term == NOWHERE
        && (last.factor == NOWHERE || next.factor == NOWHERE && next.scale & scale::CONSTANT == 0)
        && !(uses_payload(last) && uses_payload(next));
    if !is_tail || !has_room || last.to != NOWHERE {
        return false;
    }
    if uses_payload(next) {
        last.payload = next.payload;
    }
    // At most one has the constant, and two negations cancel.
    last.scale ^= next.scale;
    (last.factor, last.term, last.to) = (last.factor.min(next.factor), next.term, next.to);
    true
}

#[cfg(test)]
mod tests {
    use crate::formula::schedule::{allocate, schedule};
    use crate::formula::text::parse;
    use std::sync::Arc;

    #[test]
    fn products_and_sums_share_an_instruction_with_the_operation_before() {
        let count = |terms: usize| {
            let text: String = (2..terms + 2).map(|k| format!(" - {k}*sin({k}*x + y)*z")).collect();
            let graph = Arc::new(parse(&text, None).unwrap());
            let results = Vec::from_iter(graph.result().nodes());
            super::encode(allocate(&schedule(&graph, &results), 8, usize::MAX).pieces, false).len()
        };
        // A term has six operations.
        assert_eq!(count(11) - count(10), 2);
    }
}
