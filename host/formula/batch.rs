//! The elements of an evaluation, cut to what a launch can index and the scratch can hold.

use super::bind::{Bound, Port};
use super::input::Untyped;
use super::tuning;
use crate::device::{Buffer, Code, Queue, Use, Uses};
use crate::geometry::{self, Region};
use crate::{Device, Result};
use std::sync::Arc;
use warpwise_gpu::__private::{Divisor, MOST_PLACES};
use warpwise_gpu::kernels::formula::{Axis, Frame, LANES, port};

/// Up to 2³¹ elements, with the table that says where each port has them.
#[derive(Clone)]
pub struct Batch {
    pub device: Device,
    pub double: bool,
    /// The kind of each port.
    #[cfg_attr(not(feature = "cuda"), allow(dead_code))]
    pub kinds: Vec<u8>,
    /// With no scratch yet.
    pub frame: Frame,
    uses: Uses,
}

/// `outputs` are new row-major arrays of the bound shape, which is not empty.
pub fn batches(bound: &Bound, outputs: &[Untyped]) -> Result<Vec<Batch>> {
    let bytes = if bound.double { 8 } else { 4 };
    let inputs = bound.ports.iter().map(|port| match port {
        Port::Array(array) => Some(array),
        Port::Number(_) => None,
    });
    let arrays: Vec<_> = inputs.chain(outputs.iter().map(Some)).collect();
    let each = |number: &dyn Fn(&Untyped) -> isize| {
        arrays.iter().map(|array| array.map_or(0, number)).collect()
    };
    let axis = |(&len, from_end)| geometry::Axis {
        len,
        strides: each(&|array| array.layout.stretched_stride(from_end) * bytes as isize),
    };
    let mut whole = Region {
        starts: each(&|array| (array.buffer.address + array.layout.offset * bytes) as isize),
        axes: bound.shape.iter().rev().zip(1..).map(axis).collect(),
    };
    whole.simplify(bound.ports.len());
    let mut regions = Vec::new();
    whole.cut(usize::MAX, MOST_PLACES, &mut |region| regions.push(region));

    let how = |port| if port < bound.ports.len() { Use::Read } else { Use::Overwrite };
    let used =
        |(port, array): (usize, &Option<&Untyped>)| Some(((*array)?.buffer.clone(), how(port)));
    let uses: Uses = arrays.iter().enumerate().filter_map(used).collect();
    regions.into_iter().map(|region| Batch::new(bound, region, bytes, uses.clone())).collect()
}

impl Batch {
    fn new(bound: &Bound, mut region: Region, bytes: usize, mut uses: Uses) -> Result<Self> {
        if region.axes.is_empty() {
            let strides = region.starts.iter().map(|_| bytes as isize).collect();
            region.axes.push(geometry::Axis { len: 1, strides });
        }
        let axis = |len| Axis { divisor: Divisor::new(len), len };
        let axes: Vec<_> = region.axes.iter().map(|it| axis(it.len as u32)).collect();
        let mut table: Vec<u64> = bytemuck::pod_collect_to_vec(&axes);
        let (mut kinds, mut aligned) = (Vec::new(), true);
        for (index, &start) in region.starts.iter().enumerate() {
            let follows = |step, axis: &geometry::Axis| {
                (axis.strides[index] == step).then(|| step * axis.len as isize)
            };
            let is_dense = region.axes.iter().try_fold(bytes as isize, follows).is_some();
            let (head, kind) = match bound.ports.get(index) {
                Some(Port::Number(number)) if bound.double => (number.to_bits(), port::NUMBER),
                Some(Port::Number(number)) => ((*number as f32).to_bits().into(), port::NUMBER),
                _ => (start as u64, if is_dense { port::DENSE } else { port::STRIDED }),
            };
            aligned &= kind != port::DENSE || start % 16 == 0;
            kinds.push(kind as u8);
            table.extend([head, kind]);
            table.extend(region.axes.iter().map(|axis| axis.strides[index] as u64));
        }
        let table = Buffer::holding(&bound.device, bytemuck::cast_slice(&table))?;
        let frame = Frame {
            axes: table.address,
            ports: table.address + size_of_val(&*axes),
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
    pub fn launch(
        &self,
        code: &Code,
        rows: usize,
        also: Option<(Arc<Buffer>, Use)>,
        mut launch: impl FnMut(&mut Queue, Frame) -> Result<()>,
    ) -> Result<()> {
        let (mut frame, mut uses) = (self.frame, self.uses.clone());
        let (count, bytes) = (frame.count as usize, self.element_bytes());
        let mut share = count;
        uses.extend(also);
        if rows > 0 {
            let room = if self.device.is_gpu() { tuning::GPU_SCRATCH } else { tuning::CPU_SCRATCH };
            share = equal_share(count, room / (rows * bytes));
            let scratch = Buffer::new(&self.device, rows * share * bytes)?;
            (frame.scratch, frame.pitch) = (scratch.address, share * bytes);
            uses.push((scratch, Use::Overwrite));
        }
        self.device.submit(code, &uses, &mut |queue| {
            (0..count).step_by(share).try_for_each(|start| {
                let (start, count) = (start as u32, share.min(count - start) as u32);
                launch(queue, Frame { start, count, ..frame })
            })
        })
    }
}

/// A multiple of [`LANES`] that cuts `count` into the fewest even parts of at most `most`.
fn equal_share(count: usize, most: usize) -> usize {
    let (groups, most) = (count.div_ceil(LANES), (most / LANES).max(1));
    groups.div_ceil(groups.div_ceil(most)) * LANES
}
