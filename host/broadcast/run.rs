//! Launching a broadcast whose arguments are bound.
//!
//! A small call on contiguous arrays of one size is one launch, with an element for each thread.
//! Any other call is described as a [`Region`], which [`plan`] covers with one or more launches.

use super::locate::{Numbering, locate_flat};
use super::plan::{self, Kernel, Pass};
use crate::device::{Code, Use, Uses, keep_poison};
use crate::error::Locator;
use crate::geometry::{Operand, Region, Shape, broadcast_shapes, element_count};
use crate::launch::Binder;
use crate::tuning::Tuning;
use crate::{Device, Error, Grid, Result};
use std::borrow::Cow;
use warpwise_gpu::__private::{Function, MOST_PLACES, Operands, Pair, Signature, Sweep, Walk};

/// The shape that the inputs broadcast to.
fn input_shape(binder: &Binder) -> Result<Shape> {
    broadcast_shapes(binder.inputs.iter().flatten().map(|input| input.layout.shape.as_slice()))
}

/// `wanted`, if the inputs' `shape` broadcasts to it. `whose` describes it in an error.
fn stretched(shape: &[usize], wanted: &[usize], whose: &str) -> Result<Shape> {
    match broadcast_shapes([shape, wanted].into_iter()) {
        Ok(both) if *both == *wanted => Ok(both),
        _ => Err(Error::Shape(format!("shape {shape:?} does not broadcast to {whose} {wanted:?}"))),
    }
}

/// The shape that the operands broadcast to. Outputs do not stretch.
pub(crate) fn common_shape(binder: &Binder) -> Result<Shape> {
    let shape = input_shape(binder)?;
    let Some((first, others)) = binder.outputs.split_first() else { return Ok(shape) };
    let output = &first.layout.shape;
    if let Some(other) = others.iter().find(|other| other.layout.shape != *output) {
        let other = &other.layout.shape;
        return Err(Error::Shape(format!("the outputs differ in shape: {output:?} and {other:?}")));
    }
    stretched(&shape, output, "the output's")
}

/// The caller's `shape`, if the inputs broadcast to it.
pub(crate) fn given_shape(binder: &Binder, shape: &[usize]) -> Result<Shape> {
    stretched(&input_shape(binder)?, shape, "the given")
}

/// The `Position` parameters of `F`, and their number of coordinates. It fails if the arguments have
/// asked for shared memory.
pub(crate) fn implied<G, F: Function<G>>(binder: &Binder) -> Result<(F::Implied, usize)> {
    if binder.shared != 0 {
        let name = F::NAME;
        return Err(Error::Invalid(format!(
            "broadcast `{name}` can have no shared memory: use `#[kernel]`"
        )));
    }
    // SAFETY: `Position` parameters are tracks and nothing else, and a zeroed track is valid.
    let mut implied: F::Implied = unsafe { std::mem::zeroed() };
    let mut coordinates = 0;
    implied.tracks(&mut |_| coordinates += 1);
    Ok((implied, coordinates))
}

/// Queues `F` for each element of `shape`.
pub(crate) fn run<G, F: Function<G>>(
    binder: &Binder,
    shape: &[usize],
    results: F::Results,
    passed: F::Passed,
) -> Result<()> {
    type SweepOf<G, F> = Sweep<
        Pair<<F as Function<G>>::Sources, <F as Function<G>>::Implied>,
        <F as Function<G>>::Results,
    >;
    let (implied, coordinates) = implied::<G, F>(binder)?;
    let mut operands = Pair(results, Pair(passed.into_list(), implied));

    let device = binder.device("pass one, or launch a `#[kernel]` with `launch_on`")?;
    let code = Code::of::<G, F>();
    let len = element_count(shape, 1)?;
    // `locator` is given the size of a block.
    let launch = |uses: &Uses, walk: Walk, groups, operands, locator: &dyn Fn(usize) -> Locator| {
        binder.submit(device, (&code, uses), &mut |queue| {
            let geometry = Grid::threads(walk.places as usize).resolve(queue, 0)?;
            let sweep = Sweep { walk, groups, operands };
            // SAFETY: the tracks cover each element of the bound arrays once, and borrowing keeps
            // the outputs apart from each other and from the inputs.
            unsafe { queue.launch_located(geometry, sweep, &|| locator(geometry.threads)) }
        })
    };

    let mut tuning = device.tuning();
    // The race checker tells threads apart, so elements that may race each need a thread of their own.
    if binder.arrays.iter().any(|array| !array.is_atomic) {
        tuning.wide_from = usize::MAX;
    }

    // Small contiguous arrays of one size skip planning, which would take a tenth of the call.
    let is_flat = |it: &Operand| it.layout.len() == len && it.layout.is_contiguous();
    if (1..tuning.wide_from.min(MOST_PLACES)).contains(&len)
        && coordinates == 0
        && binder.operands().flatten().all(is_flat)
    {
        let mut arrays = binder.operands();
        operands.tracks(&mut |track| {
            if let Some(array) = arrays.next().flatten() {
                track.start = array.address as isize;
                track.strides[0] = array.element_bytes as isize;
            }
        });
        let walk = Walk::new([len].into_iter());
        return launch(&binder.uses, walk, 0, operands, &|threads| flat_locator(shape, threads));
    }

    let kernel = Kernel {
        element_bytes: element_bytes(binder, coordinates),
        outputs: binder.outputs.len(),
        lanes: SweepOf::<G, F>::LANES,
        groups: SweepOf::<G, F>::GROUPS,
        gathers: F::GATHERS,
        loops: F::GATHERS && SweepOf::<G, F>::LOOPS,
    };
    let region = region(binder, shape, coordinates)?;
    if len == 0 {
        return device.submit(&code, &binder.uses, &mut |_| Ok(()));
    }
    each_pass((device, &tuning), region, &kernel, &binder.uses, &mut |uses, pass, locator| {
        let mut operand = 0..;
        operands.tracks(&mut |track| pass.fill(&kernel, operand.next().unwrap_or(0), track));
        launch(uses, pass.region.walk(), pass.groups(&kernel), operands, locator)
    })
}

fn flat_locator(shape: &[usize], threads: usize) -> Locator {
    let shape = Shape::from_slice(shape);
    Box::new(move |fault| locate_flat(&shape, threads, fault))
}

type LaunchPass<'a> = dyn FnMut(&Uses, &Pass, &dyn Fn(usize) -> Locator) -> Result<()> + 'a;

/// Plans `region`, and calls `launch` for each pass. Each is an operation of its own, so that a fault
/// tells which one failed.
fn each_pass(
    (device, tuning): (&Device, &Tuning),
    mut region: Region,
    kernel: &Kernel,
    uses: &Uses,
    launch: &mut LaunchPass,
) -> Result<()> {
    let (lead, numbers) = (plan::lead(&region, kernel), region.starts.len());
    let numbering = Numbering::add_to(&mut region, lead);
    let passes = plan::plan(region, lead.unwrap_or(numbers), kernel, tuning);
    let mut uses = Cow::Borrowed(uses);
    // Poison carries a failure to the later passes, which then report none of their own.
    if passes.len() > 1 && uses.iter().all(|(_, how)| *how == Use::Read) {
        uses.to_mut().push((device.unfilled::<u8>(&[0])?.buffer, Use::Modify));
    }
    for (index, pass) in passes.iter().enumerate() {
        // A later pass must not clear the poison that an earlier one leaves.
        if index == 1 {
            keep_poison(uses.to_mut());
        }
        launch(&uses, pass, &|threads| {
            let (numbering, Pass { region, lane, group }) = (numbering.clone(), pass.clone());
            let steps: Vec<_> = lane.into_iter().chain(group).collect();
            Box::new(move |fault| numbering.locate(&region, &steps, threads, fault))
        })?;
    }
    Ok(())
}

/// The size of each operand's elements in the kernel's order, or 0 if it is not in memory. The last
/// is for the [`Numbering`].
pub(crate) fn element_bytes(binder: &Binder, coordinates: usize) -> smallvec::SmallVec<[usize; 6]> {
    let arrays = binder.operands().map(|operand| operand.map_or(0, |it| it.element_bytes));
    arrays.chain(std::iter::repeat_n(0, coordinates + 1)).collect()
}

/// All of `shape`, with each operand's strides in bytes.
pub(crate) fn region(binder: &Binder, shape: &[usize], coordinates: usize) -> Result<Region> {
    if coordinates != 0 && coordinates != shape.len() {
        return Err(Error::Shape(format!(
            "the function takes a `Position<{coordinates}>`, but shape {shape:?} has rank {}",
            shape.len()
        )));
    }
    let positions = std::iter::repeat_n(None, coordinates);
    let mut region = Region::over(shape, binder.operands().chain(positions));
    // Each coordinate is an operand that moves by 1 along its own axis. The last is the fastest.
    for (axis, from_end) in region.axes.iter_mut().zip(1..=coordinates) {
        axis.strides[region.starts.len() - from_end] = 1;
    }
    Ok(region)
}
