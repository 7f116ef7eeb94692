//! Giving each value of a schedule a slot, and spilling what does not fit.

use super::schedule::{Action, Schedule, Source};
use smallvec::SmallVec;
use warpwise_gpu::kernels::formula::Op;

pub type Slot = u8;

/// Ports are the inputs, then the outputs. Rows are in the scratch.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Load { port: u32, to: Slot },
    Store { port: u32, from: Slot },
    Spill { row: u32, from: Slot },
    Restore { row: u32, to: Slot },
    Apply { op: Op, operands: SmallVec<[Source<Slot>; 3]>, to: Slot },
}

#[derive(Default)]
pub struct Program {
    /// No slot holds a value from one piece to the next.
    pub pieces: Vec<Vec<Step>>,
    pub slots: usize,
    pub rows: usize,
}

const NEVER: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Value {
    /// The task that reads it next.
    next_use: u32,
    slot: Option<Slot>,
    row: Option<u32>,
}

struct Allocator {
    inputs: u32,
    most_slots: usize,
    values: Vec<Value>,
    /// The value in each slot.
    slots: Vec<Option<u32>>,
    rows: u32,
    free_rows: Vec<u32>,
    steps: Vec<Step>,
}

/// Fits `schedule` into `most_slots` slots, at least 3, and pieces of at most `piece` tasks.
pub fn allocate(schedule: &Schedule, most_slots: usize, piece: usize) -> Program {
    let (inputs, tasks) = (schedule.inputs.len() as u32, &schedule.tasks);
    let unused = Value { next_use: NEVER, slot: None, row: None };
    let mut values = vec![unused; inputs as usize + tasks.len()];
    let mut later_uses = vec![[NEVER; 3]; tasks.len()];
    for (at, task) in tasks.iter().enumerate().rev() {
        for (index, value) in read_by(task.operands()) {
            later_uses[at][index] = values[value].next_use;
        }
        read_by(task.operands()).for_each(|(_, value)| values[value].next_use = at as u32);
    }

    let (slots, rows, free_rows, steps) = Default::default();
    let mut this = Allocator { inputs, most_slots, values, slots, rows, free_rows, steps };
    let piece = tasks.len().div_ceil(tasks.len().div_ceil(piece).max(1));
    let mut pieces = Vec::new();
    for (at, task) in tasks.iter().enumerate() {
        let operands: SmallVec<[_; 3]> = task.operands().iter().map(|it| this.fetch(*it)).collect();
        for (index, value) in read_by(task.operands()) {
            this.used(value, later_uses[at][index]);
        }
        let result = inputs + at as u32;
        let step = match (task.action, operands[0]) {
            (Action::Apply(op), _) => Step::Apply { op, operands, to: this.place(result) },
            (Action::Output(output), Source::Value(from)) => {
                Step::Store { port: inputs + output, from }
            }
            (Action::Output(output), Source::Constant(_)) => {
                let from = this.place(result);
                this.steps.push(Step::Apply { op: Op::Same, operands, to: from });
                this.used(result as usize, NEVER);
                Step::Store { port: inputs + output, from }
            }
        };
        this.steps.push(step);
        if (at + 1) % piece == 0 || at + 1 == tasks.len() {
            (0..this.slots.len()).for_each(|slot| this.evict(slot));
            pieces.push(std::mem::take(&mut this.steps));
        }
    }
    Program { pieces, slots: this.slots.len(), rows: this.rows as usize }
}

/// The position and the number of each operand that is a value.
fn read_by(operands: &[Source<u32>]) -> impl Iterator<Item = (usize, usize)> {
    operands.iter().enumerate().filter_map(|(index, operand)| match operand {
        Source::Value(value) => Some((index, *value as usize)),
        Source::Constant(_) => None,
    })
}

impl Allocator {
    fn fetch(&mut self, source: Source<u32>) -> Source<Slot> {
        let value = match source {
            Source::Value(value) => value,
            Source::Constant(constant) => return Source::Constant(constant),
        };
        let Value { slot, row, .. } = self.values[value as usize];
        Source::Value(slot.unwrap_or_else(|| {
            let to = self.place(value);
            let load = Step::Load { port: value, to };
            self.steps.push(row.map_or(load, |row| Step::Restore { row, to }));
            to
        }))
    }

    fn used(&mut self, value: usize, next_use: u32) {
        let value = &mut self.values[value];
        value.next_use = next_use;
        if next_use == NEVER {
            self.free_rows.extend(value.row.take());
            if let Some(slot) = value.slot.take() {
                self.slots[usize::from(slot)] = None;
            }
        }
    }

    /// Takes a free slot, or else that of the value which is needed last (Belady's rule).
    fn place(&mut self, value: u32) -> Slot {
        if self.slots.len() < self.most_slots && !self.slots.contains(&None) {
            self.slots.push(None);
        }
        let slot = self.slots.iter().position(Option::is_none).unwrap_or_else(|| {
            let next_use =
                |slot: &usize| self.slots[*slot].map(|it| self.values[it as usize].next_use);
            (0..self.slots.len()).max_by_key(next_use).unwrap_or_default()
        });
        self.evict(slot);
        self.slots[slot] = Some(value);
        self.values[value as usize].slot = Some(slot as Slot);
        slot as Slot
    }

    /// Empties a slot. An input can be read again, and so can a value that was spilled before.
    fn evict(&mut self, slot: usize) {
        let Some(index) = self.slots[slot].take() else { return };
        let value = &mut self.values[index as usize];
        value.slot = None;
        if index >= self.inputs && value.row.is_none() {
            let row = self.free_rows.pop().unwrap_or(self.rows);
            self.rows = self.rows.max(row + 1);
            value.row = Some(row);
            self.steps.push(Step::Spill { row, from: slot as Slot });
        }
    }
}

#[cfg(test)]
mod tests;
