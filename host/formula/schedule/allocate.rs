//! Register allocation: each value of a schedule gets a slot, and what does not fit is spilled.
//!
//! A backward pass finds the next use of each value. A forward pass then assigns slots. When none
//! is free, it evicts the value whose next use is furthest away (Belady's rule). An evicted input
//! is loaded again, and a computed value is spilled to a row of the scratch buffer.
//!
//! A long formula is compiled as several kernels, called pieces. Every live value is evicted at the
//! end of a piece.

use super::order::{Action, Schedule};
use super::step::{Operands, Slot, Source, Step};
use crate::formula::graph::{Id, Node};
use warpwise_gpu::kernels::formula::Op;

#[derive(Default)]
pub struct Program {
    /// No slot holds a value from one piece to the next.
    pub pieces: Vec<Vec<Step>>,
    /// The number of slots that the steps use.
    pub slots: usize,
    /// The number of scratch rows that they use.
    pub rows: usize,
}

const NEVER: u32 = u32::MAX;
const NO_ROW: u32 = u32::MAX;
const NO_SLOT: Slot = Slot::MAX;

struct Allocator<'a> {
    schedule: &'a Schedule,
    /// For each node, the task that reads it next.
    next_use: Vec<u32>,
    /// For each node, the slot that holds it.
    slot_of: Vec<Slot>,
    /// For each node, the row that it is spilled to.
    row_of: Vec<u32>,
    /// The node in each slot that is not free.
    slots: Vec<Id>,
    /// A bit for each slot that is free.
    free_slots: u128,
    /// The number of slots that have been used.
    used_slots: usize,
    rows: u32,
    free_rows: Vec<u32>,
    steps: Vec<Step>,
}

/// Fits `schedule` into `most_slots` slots, from 3 to 127, and pieces of at most `piece` tasks.
pub fn allocate(schedule: &Schedule, most_slots: usize, piece: usize) -> Program {
    assert!((3..u128::BITS as usize).contains(&most_slots), "{most_slots} slots");
    let nodes = schedule.graph.nodes.len();
    let tasks = schedule.tasks().len();
    let mut next_use = vec![NEVER; nodes];
    // For each operand of each task, the next task that reads it. A stack, with the first on top.
    let mut later_uses = Vec::with_capacity(2 * tasks);
    for (at, task) in schedule.tasks().enumerate().rev() {
        later_uses.extend(task.operands.iter().rev().map(|id| next_use[*id as usize]));
        task.operands.iter().for_each(|id| next_use[*id as usize] = at as u32);
    }

    let mut allocator = Allocator {
        schedule,
        next_use,
        slot_of: vec![NO_SLOT; nodes],
        row_of: vec![NO_ROW; nodes],
        slots: vec![0; most_slots],
        free_slots: (1 << most_slots) - 1,
        used_slots: 0,
        rows: 0,
        free_rows: Vec::new(),
        steps: Vec::new(),
    };
    // Make the pieces equal in length.
    let piece = tasks.div_ceil(tasks.div_ceil(piece).max(1));
    let mut pieces = Vec::new();
    for (at, task) in schedule.tasks().enumerate() {
        let operands: Operands = task.operands.iter().map(|id| allocator.fetch(*id)).collect();
        for id in task.operands {
            allocator.record_use(*id, later_uses.pop().unwrap_or(NEVER));
        }
        let step = match task.action {
            Action::Apply(op, node) => {
                Step::Apply { op, operands, to: allocator.assign_slot(node) }
            }
            Action::Output(output) => Step::Store {
                binding: schedule.inputs.len() as u32 + output,
                from: allocator.slot_to_store(task.operands[0], operands),
            },
        };
        allocator.steps.push(step);
        if (at + 1) % piece == 0 || at + 1 == tasks {
            (0..allocator.used_slots).for_each(|slot| allocator.evict(slot));
            allocator.steps.shrink_to_fit();
            pieces.push(std::mem::take(&mut allocator.steps));
        }
    }
    Program { pieces, slots: allocator.used_slots, rows: allocator.rows as usize }
}

impl Allocator<'_> {
    /// Makes a value available as an operand, loading or restoring it if it is in no slot.
    fn fetch(&mut self, id: Id) -> Source {
        let node = self.schedule.graph.nodes[id as usize];
        if let Node::Constant(bits) = node {
            return Source::Constant(f64::from_bits(bits));
        }
        if self.slot_of[id as usize] == NO_SLOT {
            let to = self.assign_slot(id);
            self.steps.push(match node {
                Node::Input(input) => {
                    let binding = self.schedule.inputs.partition_point(|other| *other < input);
                    Step::Load { binding: binding as u32, to }
                }
                _ => Step::Restore { row: self.row_of[id as usize], to },
            });
        }
        Source::Value(self.slot_of[id as usize])
    }

    /// The slot of an output's one operand. A constant is put into a slot for that step alone.
    fn slot_to_store(&mut self, id: Id, operands: Operands) -> Slot {
        if let Source::Value(slot) = operands.get(0) {
            return slot;
        }
        let to = self.assign_slot(id);
        self.steps.push(Step::Apply { op: Op::Same, operands, to });
        self.release(id);
        to
    }

    fn record_use(&mut self, id: Id, next_use: u32) {
        self.next_use[id as usize] = next_use;
        if next_use == NEVER {
            self.release(id);
        }
    }

    fn release(&mut self, id: Id) {
        let row = std::mem::replace(&mut self.row_of[id as usize], NO_ROW);
        if row != NO_ROW {
            self.free_rows.push(row);
        }
        let slot = std::mem::replace(&mut self.slot_of[id as usize], NO_SLOT);
        if slot != NO_SLOT {
            self.free_slots |= 1 << slot;
        }
    }

    /// Gives a value a free slot, or else the slot of the value whose next use is furthest away.
    fn assign_slot(&mut self, id: Id) -> Slot {
        if self.free_slots == 0 {
            let next_use = |slot: &usize| self.next_use[self.slots[*slot] as usize];
            self.evict((0..self.slots.len()).max_by_key(next_use).unwrap_or_default());
        }
        let slot = self.free_slots.trailing_zeros() as usize;
        self.free_slots &= !(1 << slot);
        self.used_slots = self.used_slots.max(slot + 1);
        self.slots[slot] = id;
        self.slot_of[id as usize] = slot as Slot;
        slot as Slot
    }

    /// Empties a slot, and spills its value unless that is an input or is already in a scratch row.
    fn evict(&mut self, slot: usize) {
        if self.free_slots & (1 << slot) != 0 {
            return;
        }
        self.free_slots |= 1 << slot;
        let id = self.slots[slot] as usize;
        self.slot_of[id] = NO_SLOT;
        if matches!(self.schedule.graph.nodes[id], Node::Apply(..)) && self.row_of[id] == NO_ROW {
            let row = self.free_rows.pop().unwrap_or(self.rows);
            self.rows = self.rows.max(row + 1);
            self.row_of[id] = row;
            self.steps.push(Step::Spill { row, from: slot as Slot });
        }
    }
}

#[cfg(test)]
mod tests;
