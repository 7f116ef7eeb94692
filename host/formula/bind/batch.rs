//! Cutting an evaluation into launches.
//!
//! A kernel indexes at most 2³¹ elements, so the evaluation is cut into batches of at most that
//! many. Each batch uploads a table of its axes and of a binding for each input and output. If the
//! formula spills, a batch takes several launches, so that the scratch buffer stays within its
//! limit.

use super::resolve::{Bound, BoundInput};
use super::untyped::Untyped;
use crate::device::{Buffer, Code, Queue, Use, Uses};
use crate::formula::tuning;
use crate::geometry::{Axis, Region};
use crate::{Device, Result};
use std::sync::Arc;
use warpwise_gpu::__private::{MOST_PLACES, TableAxis};
use warpwise_gpu::kernels::formula::{Frame, LANES, binding};

/// Up to 2³¹ elements, with the table that locates them in each input and output.
#[derive(Clone)]
pub struct Batch {
    pub device: Device,
    pub double: bool,
    /// The kind of each binding.
    #[cfg_attr(not(feature = "cuda"), allow(dead_code))]
    pub kinds: Vec<u8>,
    /// The whole batch, with no scratch buffer yet.
    pub frame: Frame,
    uses: Uses,
}

/// What follows the bindings in a batch's table, and the buffers that it points to.
#[derive(Default)]
pub struct Trailer {
    pub words: Vec<u64>,
    pub uses: Uses,
}

/// `outputs` are contiguous, and of the bound shape, which is not empty.
pub fn batches(bound: &Bound, outputs: &[Untyped], trailer: &Trailer) -> Result<Vec<Batch>> {
    let inputs = bound.inputs.iter().map(|input| match input {
        BoundInput::Array(array) => Some(array),
        BoundInput::Number(_) => None,
    });
    let arrays: Vec<_> = inputs.chain(outputs.iter().map(Some)).collect();
    let operands = arrays.iter().map(|array| array.map(|array| &array.elements));
    let mut whole = Region::over(&bound.shape, operands);
    // The first output leads, and the rank is not limited, so the outputs stay dense. With no output, the
    // order is free, and the largest input leads.
    let largest = || (0..arrays.len()).max_by_key(|at| arrays[*at].map(|it| it.layout().len()));
    whole.simplify(if outputs.is_empty() { largest().unwrap_or(0) } else { bound.inputs.len() });
    let mut regions = Vec::new();
    whole.cut(usize::MAX, MOST_PLACES, &mut |region| regions.push(region));

    let how = |index| if index < bound.inputs.len() { Use::Read } else { Use::Overwrite };
    let used =
        |(index, array): (usize, &Option<&Untyped>)| Some(((*array)?.buffer.clone(), how(index)));
    let mut uses: Uses = arrays.iter().enumerate().filter_map(used).collect();
    uses.extend(trailer.uses.iter().cloned());
    regions
        .into_iter()
        .map(|region| Batch::new(bound, region, &trailer.words, uses.clone()))
        .collect()
}

impl Batch {
    fn new(bound: &Bound, mut region: Region, trailer: &[u64], mut uses: Uses) -> Result<Self> {
        let bytes = bound.element_bytes();
        if region.axes.is_empty() {
            let strides = region.starts.iter().map(|_| bytes as isize).collect();
            region.axes.push(Axis { len: 1, strides });
        }
        let axes: Vec<_> = region.axes.iter().map(|axis| TableAxis::new(axis.len)).collect();
        let mut table: Vec<u64> = bytemuck::pod_collect_to_vec(&axes);
        let mut kinds = Vec::new();
        let mut aligned = true;
        for (index, &start) in region.starts.iter().enumerate() {
            let follows =
                |step, axis: &Axis| (axis.strides[index] == step).then(|| step * axis.len as isize);
            let is_dense = region.axes.iter().try_fold(bytes as isize, follows).is_some();
            let (head, kind) = match bound.inputs.get(index) {
                Some(BoundInput::Number(number)) if bound.double => {
                    (number.to_bits(), binding::NUMBER)
                }
                Some(BoundInput::Number(number)) => {
                    ((*number as f32).to_bits().into(), binding::NUMBER)
                }
                _ => (start as u64, if is_dense { binding::DENSE } else { binding::STRIDED }),
            };
            aligned &= kind != binding::DENSE || start % 16 == 0;
            kinds.push(kind as u8);
            table.extend([head, kind]);
            table.extend(region.axes.iter().map(|axis| axis.strides[index] as u64));
        }
        table.extend(trailer);
        let table = Buffer::holding(&bound.device, bytemuck::cast_slice(&table))?;
        let frame = Frame {
            axes: table.address,
            bindings: table.address + size_of_val(&*axes),
            count: region.len() as u32,
            rank: axes.len() as u32,
            aligned: aligned.into(),
            ..Frame::default()
        };
        uses.push((table, Use::Read));
        Ok(Self { device: bound.device.clone(), double: bound.double, kinds, frame, uses })
    }

    pub fn element_bytes(&self) -> usize {
        if self.double { 8 } else { 4 }
    }

    /// Calls `launch` with frames that cover the batch, each with `rows` rows of scratch.
    /// `extra_use` is one more buffer that the launches touch.
    pub fn launch(
        &self,
        code: &Code,
        rows: usize,
        extra_use: Option<(Arc<Buffer>, Use)>,
        mut launch: impl FnMut(&mut Queue, Frame) -> Result<()>,
    ) -> Result<()> {
        let mut frame = self.frame;
        let mut uses = self.uses.clone();
        let count = frame.count as usize;
        let bytes = self.element_bytes();
        let mut per_launch = count;
        uses.extend(extra_use);
        if rows > 0 {
            let limit =
                if self.device.is_gpu() { tuning::GPU_SCRATCH } else { tuning::CPU_SCRATCH };
            per_launch = equal_part(count, limit / (rows * bytes));
            let scratch = Buffer::new(&self.device, rows * per_launch * bytes)?;
            frame.scratch = scratch.address;
            frame.pitch = per_launch * bytes;
            uses.push((scratch, Use::Overwrite));
        }
        self.device.submit(code, &uses, &mut |queue| {
            (0..count).step_by(per_launch).try_for_each(|start| {
                let (start, count) = (start as u32, per_launch.min(count - start) as u32);
                launch(queue, Frame { start, count, ..frame })
            })
        })
    }
}

/// A multiple of [`LANES`] that cuts `count` into the fewest equal parts of at most `most`.
fn equal_part(count: usize, most: usize) -> usize {
    let (groups, most) = (count.div_ceil(LANES), (most / LANES).max(1));
    groups.div_ceil(groups.div_ceil(most)) * LANES
}
