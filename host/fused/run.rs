//! Launching a fused kernel whose arguments are bound.

use super::destination::Target;
use super::plan::{Launch, Planner, Work};
use crate::broadcast::locate::Numbering;
use crate::broadcast::plan::{Kernel, lead};
use crate::broadcast::run::{element_bytes, implied, region};
use crate::device::{Buffer, Code, Geometry, Use};
use crate::geometry::{Region, element_count};
use crate::launch::Binder;
use crate::scatter::plan::{self as scatter, Keys, LONGEST_WINDOW};
use crate::storage::Writable;
use crate::{ArrayBase, Device, Error, Number, Result};
use std::marker::PhantomData;
use warpwise_gpu::__private::{
    Consumer, Coordinates, Division, Fed, Feeds, Function, Fused, Operands, Pair, Reducing,
    Signature, Slice, TableMemory, Track,
};
use warpwise_gpu::kernels::reduce::THREADS;

/// A call's elements. Its operands are the function's, the elements' numbers, the position along a
/// run, and the results of a reduction.
struct Job {
    device: Device,
    region: Region,
    kernel: Kernel,
    lead: usize,
}

impl Job {
    /// `kernel` has no sizes of elements yet.
    fn new(
        binder: &Binder,
        shape: &[usize],
        coordinates: usize,
        kernel: Kernel,
        target: Option<&Target>,
    ) -> Result<Self> {
        element_count(shape, 1)?;
        let device = binder.device("use `reduce_on`, or pass an array")?.clone();
        let mut kernel = Kernel { element_bytes: element_bytes(binder, coordinates), ..kernel };
        let mut region = region(binder, shape, coordinates)?;
        let (in_memory, numbers) = (lead(&region, &kernel), region.starts.len());
        Numbering::add_to(&mut region, in_memory);
        let more = Region::over(shape, [None, target.map(|it| &it.operand)].into_iter());
        region.starts.extend(more.starts);
        region
            .axes
            .iter_mut()
            .zip(more.axes)
            .for_each(|(axis, more)| axis.strides.extend(more.strides));
        kernel.element_bytes.extend([0, 0]);
        Ok(Self { device, region, kernel, lead: in_memory.unwrap_or(numbers) })
    }

    fn position(&self) -> usize {
        self.region.starts.len() - 2
    }

    fn plan<T>(
        &self,
        is_reduced: impl Fn(usize) -> bool,
        plan: impl FnOnce(&Planner, Work) -> T,
    ) -> T {
        let planner = Planner {
            element_bytes: &self.kernel.element_bytes,
            lead: self.lead,
            position: self.position(),
            batch: (self.kernel.lanes, self.kernel.groups),
            gathers: self.kernel.gathers,
            processors: self.device.limits().processors,
            tuning: &self.device.tuning(),
        };
        plan(&planner, planner.sort(self.region.clone(), is_reduced))
    }

    fn plan_reduction(&self, target: &Target) -> Result<Vec<(Launch, Division)>> {
        // A region has its axes in reverse.
        let is_reduced = |axis| target.is_reduced[target.is_reduced.len() - 1 - axis];
        self.plan(is_reduced, |planner, work| planner.reduction(work))
    }
}

type Inputs<G, F> = Pair<<F as Function<G>>::Sources, <F as Function<G>>::Implied>;

/// A call of `F` that feeds `C`.
pub(super) struct Call<G, F: Feeds<G, C>, C: Consumer<F::Results>> {
    pub binder: Binder,
    job: Job,
    operands: Pair<C::Written, Inputs<G, F>>,
}

impl<G, F: Feeds<G, C>, C: Consumer<F::Results>> Call<G, F, C> {
    pub fn new(
        binder: Binder,
        shape: &[usize],
        written: C::Written,
        passed: F::Passed,
        target: Option<&Target>,
    ) -> Result<Self> {
        let (implied, coordinates) = implied::<G, F>(&binder)?;
        let (lanes, groups) = Fused::<Inputs<G, F>, C::Written, ()>::batch(F::GATHERS);
        let (outputs, gathers) = (binder.outputs.len(), F::GATHERS);
        let kernel = Kernel {
            element_bytes: Default::default(),
            outputs,
            lanes,
            groups,
            gathers,
            loops: false,
        };
        let job = Job::new(&binder, shape, coordinates, kernel, target)?;
        Ok(Self { binder, job, operands: Pair(written, Pair(passed.into_list(), implied)) })
    }

    /// Queues the launches as one operation.
    ///
    /// # Safety
    /// The consumer's arguments are bound to the binder's buffers, and suit each launch and its geometry.
    unsafe fn submit(&self, launches: &[(Launch, Geometry, C::Arguments)]) -> Result<()> {
        let Job { device, kernel, .. } = &self.job;
        self.binder.submit(device, (&Code::of::<Fed<G, C>, F>(), &self.binder.uses), &mut |queue| {
            launches.iter().try_for_each(|(Launch { pass, runs }, geometry, consumer)| {
                let (mut operands, mut operand) = (self.operands, 0..);
                operands.tracks(&mut |track| pass.fill(kernel, operand.next().unwrap_or(0), track));
                let [position, result] = [0, 1].map(|after| {
                    let mut track = Track::default();
                    pass.fill(kernel, self.job.position() + after, &mut track);
                    Coordinates([track])
                });
                let fused = Fused { runs: *runs, consumer: *consumer, operands, position, result };
                // SAFETY: the runs cover each element of the bound arrays once, and borrowing keeps the
                // outputs apart from each other and from the inputs. The caller promises the rest.
                unsafe { queue.launch(*geometry, fused) }
            })
        })
    }

    /// Runs a reduction into `target`, which the call was made with.
    pub fn reduce<R: Copy, State>(mut self, reduction: R, target: &Target) -> Result<()>
    where
        C: Consumer<F::Results, Arguments = Reducing<R, State>>,
    {
        let (device, state_bytes) = (&self.job.device, size_of::<State>());
        let launches = self.job.plan_reduction(target)?;
        let split = || launches.iter().map(|(_, it)| it).filter(|it| it.splits > 1);
        let groups = split().map(|it| it.groups.get() as usize).max().unwrap_or(0);
        let per_group =
            split().map(|it| it.splits as usize * (THREADS >> it.along_mask.count_ones()));
        let partials = groups * per_group.max().unwrap_or(0);
        let scratch = Buffer::new(device, partials * state_bytes)?;
        let partials = Slice { address: scratch.address, len: partials, item: PhantomData };
        self.binder.uses.push((scratch, Use::Overwrite));
        // After a failure the counters would not return to zero, so they cannot be the device's. On a
        // GPU, each launch's record has one.
        let mut tickets = Slice { address: align_of::<u32>(), len: 0, item: PhantomData };
        if groups > usize::from(device.is_gpu()) {
            tickets = self.binder.slice(&device.zeros::<u32>([groups])?, Use::Modify)?;
        }
        let launch = |(launch, division): (Launch, Division)| {
            let blocks = division.groups.get() as usize * division.splits as usize;
            let geometry = Geometry { blocks, threads: THREADS, shared: THREADS * state_bytes };
            (launch, geometry, Reducing { division, partials, tickets, reduction })
        };
        // SAFETY: each launch has a state in shared memory for each thread, and the scratch is bound.
        unsafe { self.submit(&Vec::from_iter(launches.into_iter().map(launch))) }
    }

    /// Runs a scatter into `target`. `arguments` must put the table in the consumer's arguments.
    pub fn scatter<V: Number, Cell: Number>(
        mut self,
        target: &ArrayBase<Cell, impl Writable>,
        arguments: impl FnOnce(TableMemory<V, Cell>) -> C::Arguments,
    ) -> Result<()> {
        let (device, elements, cells) = (&self.job.device, self.job.region.len(), target.len());
        if cells > LONGEST_WINDOW {
            return Err(Error::Shape(format!(
                "a function can scatter into at most {LONGEST_WINDOW} cells, not {cells}"
            )));
        }
        let target = self.binder.slice(target, Use::Modify)?;
        if elements == 0 {
            // SAFETY: there is no launch.
            return unsafe { self.submit(&[]) };
        }
        let (slot_bytes, cell_bytes) = (size_of::<V>(), size_of::<Cell>());
        let work = scatter::Work {
            elements,
            cells: cells.max(1),
            element_bytes: 0,
            slot_bytes,
            cell_bytes,
            keys: Keys::Computed,
        };
        let planner =
            scatter::Planner { work, limits: device.limits(), tuning: device.tuning().scatter };
        let scatter::Launch { plan, blocks, tags, slots } = planner.launches()[0];
        let (tags, slots) = (self.binder.shared(tags)?, self.binder.shared(slots)?);
        let geometry =
            Geometry { blocks, threads: planner.tuning.threads, shared: self.binder.shared };
        let launch =
            self.job.plan(|_| true, |it, work| it.one_line(work, blocks, geometry.threads))?;
        let arguments = arguments(TableMemory { tags, slots, target, copies: plan.copies });
        // SAFETY: the binder has the target and the table.
        unsafe { self.submit(&[(launch, geometry, arguments)]) }
    }
}
