//! Uploading a tape, and launching the kernel that interprets it.

use super::encode::encode;
use crate::device::{Code, Geometry, Use};
use crate::formula::bind::Batch;
use crate::formula::schedule::{Schedule, allocate};
use crate::formula::tuning;
use crate::{Array, Device, Result};
use std::marker::PhantomData;
use warpwise_gpu::__private::{Entry, Pair, Signature, Slice, Value};
use warpwise_gpu::kernels::formula::{Frame, Instruction, TapeConfig, tape};

/// A formula's instructions in one precision, on a device.
pub struct Tape {
    pub instructions: Array<Instruction>,
    pub double: bool,
    slots: usize,
    rows: usize,
}

impl Tape {
    pub fn new(device: &Device, schedule: &Schedule, double: bool) -> Result<Self> {
        let slots =
            if device.is_gpu() { tuning::gpu_slots(device.limits()) } else { tuning::CPU_SLOTS };
        let program = allocate(schedule, slots, usize::MAX);
        let encoded = encode(program.pieces, double);
        let instructions = device.constant(&encoded, &[encoded.len()])?;
        Ok(Self { instructions, double, slots: program.slots, rows: program.rows })
    }

    pub fn run(&self, batch: &Batch) -> Result<()> {
        let device = self.instructions.device();
        let TapeConfig { tile_bytes, threads } =
            if device.is_gpu() { TapeConfig::GPU } else { TapeConfig::CPU };
        let shared = self.slots * tile_bytes * threads;
        let read = (self.instructions.buffer.clone(), Use::Read);
        batch.launch(&kernel(batch.double), self.rows, Some(read), |queue, frame| {
            let block_tiles =
                (frame.count as usize * batch.element_bytes()).div_ceil(tile_bytes * threads);
            let rounds = match device.is_gpu() {
                true => 1,
                false => block_tiles.div_ceil(tuning::CPU_BLOCKS * device.limits().processors),
            };
            let geometry = Geometry { blocks: block_tiles.div_ceil(rounds), threads, shared };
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

/// The tape kernel for this precision.
pub fn kernel(double: bool) -> Code {
    // The trait bound checks `Arguments` against the kernel's signature.
    fn of<T, K: Entry<(T,), Arguments: Signature<List = Arguments<T>>>>() -> Code {
        Code::of::<(T,), K>()
    }
    if double { of::<f64, tape>() } else { of::<f32, tape>() }
}
