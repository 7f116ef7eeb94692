//! Running a formula with the tape kernel.

use super::allocate::{Slot, Step, allocate};
use super::batch::Batch;
use super::graph::commutes;
use super::schedule::{Schedule, Source};
use super::tuning;
use crate::device::{Code, Geometry, Use};
use crate::{Array, Device, Result};
use std::marker::PhantomData;
use warpwise_gpu::__private::{Entry, Pair, Slice, Value};
use warpwise_gpu::kernels::formula::place::{ACCUMULATOR, CONSTANT, NOWHERE};
use warpwise_gpu::kernels::formula::{Build, Frame, Instruction, code, tape};

/// A formula's instructions, on a device.
pub struct Tape {
    pub instructions: Array<Instruction>,
    slots: usize,
    rows: usize,
}

impl Tape {
    pub fn new(device: &Device, schedule: &Schedule) -> Result<Self> {
        let slots =
            if device.is_gpu() { tuning::gpu_slots(device.limits()) } else { tuning::CPU_SLOTS };
        let program = allocate(schedule, slots, usize::MAX);
        let encoded = encode(program.pieces.iter().flatten());
        let instructions = device.array(&encoded, [encoded.len()])?;
        Ok(Self { instructions, slots: program.slots, rows: program.rows })
    }

    pub fn run(&self, batch: &Batch) -> Result<()> {
        let device = self.instructions.device();
        let Build { run_bytes, threads } = if device.is_gpu() { Build::GPU } else { Build::CPU };
        let shared = self.slots * run_bytes * threads;
        let read = (self.instructions.buffer.clone(), Use::Read);
        batch.launch(&kernel(batch.double), self.rows, Some(read), |queue, frame| {
            let turns =
                (frame.count as usize * batch.element_bytes()).div_ceil(run_bytes * threads);
            let rounds = match device.is_gpu() {
                true => 1,
                false => turns.div_ceil(tuning::CPU_BLOCKS * device.limits().processors),
            };
            let geometry = Geometry { blocks: turns.div_ceil(rounds), threads, shared };
            // SAFETY: the batch made the frame for the schedule that this tape encodes, and
            // `shared` holds every slot.
            unsafe {
                match batch.double {
                    true => queue.launch(geometry, self.arguments::<f64>(frame, rounds, shared)),
                    false => queue.launch(geometry, self.arguments::<f32>(frame, rounds, shared)),
                }
            }
        })
    }

    fn arguments<T>(&self, frame: Frame, rounds: usize, shared: usize) -> Arguments<T> {
        let (address, len) = (self.instructions.address(), self.instructions.len());
        let instructions = Slice { address, len, item: PhantomData };
        let slots = Slice { address: 0, len: shared / size_of::<T>(), item: PhantomData };
        Pair(Value(frame), Pair(Value(rounds as u32), Pair(instructions, Pair(slots, ()))))
    }
}

type Slots<T> = Pair<Slice<warpwise_gpu::SharedCell<T>>, ()>;
type Arguments<T> = Pair<Value<Frame>, Pair<Value<u32>, Pair<Slice<Instruction>, Slots<T>>>>;

pub fn kernel(double: bool) -> Code {
    // The bound holds `Arguments` to the kernel's signature.
    fn of<T, K: Entry<(T,), Arguments = Arguments<T>>>() -> Code {
        Code::of::<(T,), K>()
    }
    if double { of::<f64, tape>() } else { of::<f32, tape>() }
}

/// An instruction before it is packed.
struct Draft {
    code: u8,
    operands: [u8; 3],
    to: u8,
    index: u32,
    constant: Option<f64>,
}

fn encode<'a>(steps: impl Iterator<Item = &'a Step>) -> Vec<Instruction> {
    // The slot whose value is also in the accumulator.
    let mut held = None;
    let drafts: Vec<_> = steps.map(|step| draft(step, &mut held)).collect();

    // The kernel fetches one instruction past the last.
    let mut instructions = vec![bytemuck::Zeroable::zeroed(); drafts.len() + 1];
    let mut is_read = [false; 256];
    for (instruction, draft) in instructions.iter_mut().zip(&drafts).rev() {
        // A result that is read only from the accumulator is never written to its slot.
        let to =
            if std::mem::take(&mut is_read[usize::from(draft.to)]) { draft.to } else { NOWHERE };
        draft.operands.iter().for_each(|place| is_read[usize::from(*place)] = true);
        *instruction = Instruction {
            fields: u32::from_le_bytes([draft.code, draft.operands[0], draft.operands[1], to]),
            index: draft.constant.map_or(draft.index, |constant| (constant as f32).to_bits()),
            constant: draft.constant.unwrap_or_default(),
        };
    }
    instructions
}

fn draft(step: &Step, held: &mut Option<Slot>) -> Draft {
    let (code, index, sources, to): (_, _, &[Source<Slot>], _) = match step {
        Step::Load { port, to } => (code::LOAD, *port, &[], *to),
        Step::Restore { row, to } => (code::RESTORE, *row, &[], *to),
        Step::Store { port, from } => (code::STORE, *port, &[Source::Value(*from)], NOWHERE),
        Step::Spill { row, from } => (code::SPILL, *row, &[Source::Value(*from)], NOWHERE),
        Step::Apply { op, operands, to } => (*op as u8, 0, operands, *to),
    };
    let mut draft = Draft { code, operands: [NOWHERE; 3], to, index, constant: None };
    for (at, source) in sources.iter().enumerate() {
        draft.operands[at] = match *source {
            Source::Value(slot) if at == 2 => {
                draft.index = slot.into();
                slot
            }
            Source::Value(slot) if *held == Some(slot) => ACCUMULATOR,
            Source::Value(slot) => slot,
            Source::Constant(constant) => {
                draft.constant = Some(constant);
                CONSTANT
            }
        };
    }
    if matches!(step, Step::Apply { op, .. } if commutes(*op)) && draft.operands[1] == ACCUMULATOR {
        draft.operands.swap(0, 1);
    }
    *held = match (to, sources) {
        (NOWHERE, [Source::Value(slot)]) => Some(*slot),
        _ => Some(to),
    };
    draft
}
