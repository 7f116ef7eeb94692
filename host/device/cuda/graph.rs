//! A recording as a CUDA graph: a chain with a node for each step.
//!
//! The nodes are added one by one. Capturing a stream instead would make other threads' waits fail
//! for as long as it took. Each launch has a record of its own, which all its replays share.
//!
//! A broadcast starts while the kernel before it still runs, computes its addresses, and then waits
//! for that kernel. This hides most of a small launch's latency.

use super::card::Card;
use super::compiled::Piece;
use super::driver::{self, FillNode, Handle, KernelNode, call};
use super::kernels::Kernels;
use super::record::{Records, decode, has_failed};
use super::stream::Stream;
use crate::device::step::{Launch, Step};
use crate::{Fault, Result};
use std::ptr::{null, null_mut};

/// From `CUkernelNodeAttrID`.
const COOPERATIVE: i32 = 2;

pub(super) struct Graph {
    card: &'static Card,
    executable: Handle,
    steps: Vec<Step>,
    /// One for each step.
    pub records: Records,
}

// SAFETY: the driver's handles may be used from any thread, and only the journal's holder launches.
unsafe impl Send for Graph {}
// SAFETY: as above.
unsafe impl Sync for Graph {}

/// A graph while it is being built.
struct Chain {
    graph: Handle,
    /// The last node, and whether it is a kernel that another may overlap with.
    last: Option<(Handle, bool)>,
}

impl Chain {
    /// Puts a new node after the last. `awaits` says that it is a kernel which may start early, because
    /// its own code waits for the previous launch.
    fn push(&mut self, node: Handle, awaits: bool, is_overlappable: bool) -> Result<()> {
        let Some((last, can_overlap)) = self.last.replace((node, is_overlappable)) else {
            return Ok(());
        };
        // SAFETY: both nodes are in the graph, and a programmatic edge joins only such kernels.
        unsafe {
            if awaits && can_overlap && driver::add_programmatic_edge(self.graph, last, node) {
                return Ok(());
            }
            call!(cuGraphAddDependencies(self.graph, &last, &node, 1))
        }
    }

    fn zero(&mut self, card: &Card, address: usize, bytes: usize) -> Result<()> {
        let fill =
            FillNode { address, pitch: 0, value: 0, element_bytes: 4, width: bytes / 4, height: 1 };
        let (mut node, context) = (null_mut(), card.context.handle());
        // SAFETY: the pointers are to locals. An allocation is whole words.
        unsafe { call!(cuGraphAddMemsetNode(&mut node, self.graph, null(), 0, &fill, context)) }?;
        self.push(node, false, false)
    }

    fn launch(&mut self, kernels: &Kernels, launch: &mut Launch) -> Result<()> {
        let (function, awaits) =
            match launch.piece.as_ref().and_then(|it| it.downcast_ref::<Piece>()) {
                Some(piece) => (piece.handle(), false),
                None => kernels
                    .get(&launch.code)
                    .map(|it| (it.function.handle(), it.awaits_previous))?,
            };
        let (mut packet, geometry) = (launch.packet().cast(), launch.geometry);
        let kernel = KernelNode {
            function,
            blocks: [geometry.blocks as u32, 1, 1],
            threads: [geometry.threads as u32, 1, 1],
            shared: geometry.shared as u32,
            parameters: &mut packet,
            extra: null_mut(),
        };
        let (mut node, is_cooperative) = (null_mut(), launch.code.cooperative);
        // SAFETY: the driver copies the packet, which is the kernel's. The other pointers are to locals.
        unsafe {
            call!(cuGraphAddKernelNode(&mut node, self.graph, null(), 0, &kernel))?;
            if is_cooperative {
                call!(cuGraphKernelNodeSetAttribute(node, COOPERATIVE, &[1, 0, 0, 0, 0, 0, 0, 0]))?;
            }
        }
        self.push(node, awaits, !is_cooperative)
    }
}

impl Drop for Chain {
    fn drop(&mut self) {
        // SAFETY: an executable graph does not need the one that it was made from.
        unsafe { driver::cuGraphDestroy(self.graph) };
    }
}

impl Graph {
    pub fn new(card: &'static Card, mut steps: Vec<Step>, records: Records) -> Result<Self> {
        let (_entered, mut graph, mut executable) = (card.context.enter()?, null_mut(), null_mut());
        // SAFETY: the pointer is to a local.
        unsafe { call!(cuGraphCreate(&mut graph, 0)) }?;
        let mut chain = Chain { graph, last: None };
        for (index, step) in steps.iter_mut().enumerate() {
            match step {
                Step::Zero { address, bytes } => chain.zero(card, *address, *bytes)?,
                Step::Launch(launch) => {
                    // SAFETY: a packet starts with its report.
                    unsafe { launch.packet().write(records.report(index)) };
                    chain.launch(Kernels::on(card), launch)?;
                }
            }
        }
        // SAFETY: the pointer is to a local, and no log is asked for.
        unsafe { call!(cuGraphInstantiate_v2(&mut executable, graph, null_mut(), null_mut(), 0)) }?;
        Ok(Self { card, executable, steps, records })
    }

    /// # Safety
    /// The card's context is current, and the steps' buffers are freed in stream order.
    pub unsafe fn launch(&self, stream: &Stream) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { call!(cuGraphLaunch(self.executable, stream.handle())) }
    }

    /// The first failure in its replays, which have ended. It leaves the records ready for more.
    pub fn take_fault(&self, stream: &Stream) -> Result<Option<Fault>> {
        let records = self.records.download(stream)?;
        let failed = records.iter().zip(&self.steps).filter(|(record, _)| has_failed(record));
        let Some((record, Step::Launch(launch))) = failed.min_by_key(|(record, _)| record.order)
        else {
            return Ok(None);
        };
        self.records.reset(stream)?;
        Ok(Some(decode(launch.code.name, launch.locator.as_ref(), record)))
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        let _entered = self.card.context.enter();
        // SAFETY: the driver keeps it until its queued launches have ended.
        unsafe { driver::cuGraphExecDestroy(self.executable) };
    }
}
