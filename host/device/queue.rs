//! Launching a kernel on either device.

use super::{Backend, Buffer, Device, Use, cpu, cuda};
use crate::{Error, Result};
use smallvec::SmallVec;
use std::sync::Arc;
use warpwise_gpu::__private::{Entry, Packet, Parameter, Report};

/// A kernel without its types.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "cuda"), allow(dead_code))]
pub(crate) struct Code {
    pub name: &'static str,
    pub symbol: &'static str,
    /// The file, line and column of its attribute.
    pub definition: (&'static str, u32, u32),
    pub parameters: &'static [Parameter],
    pub packet_bytes: usize,
    pub cooperative: bool,
    pub min_threads: usize,
    pub max_threads: usize,
    /// Runs one thread on the CPU, given the arguments.
    pub run: unsafe fn(*const ()),
}

impl Code {
    pub fn of<G, K: Entry<G>>() -> Self {
        const {
            assert!(
                size_of::<Packet<K::Arguments>>() <= 4096 && align_of::<K::Arguments>() <= 16,
                "a kernel's arguments may take at most 4,096 bytes, aligned to at most 16: \
                 pass large values in an array"
            );
        }
        Self {
            name: K::NAME,
            symbol: K::symbol(),
            definition: K::DEFINITION,
            parameters: K::PARAMETERS,
            packet_bytes: size_of::<Packet<K::Arguments>>(),
            cooperative: K::COOPERATIVE,
            min_threads: K::THREADS.0,
            max_threads: K::THREADS.1,
            // SAFETY: `Queue::launch` passes this kernel's arguments.
            run: |arguments| unsafe { K::run(&*arguments.cast()) },
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Geometry {
    pub blocks: usize,
    pub threads: usize,
    /// The kernel's own shared memory, in bytes.
    pub shared: usize,
}

/// The buffers that an operation touches.
pub(crate) type Uses = SmallVec<[(Arc<Buffer>, Use); 4]>;

/// One operation: any number of launches of one kernel, which fail or succeed together.
pub(crate) struct Queue<'a> {
    code: &'a Code,
    pub(super) target: Target<'a>,
}

pub(super) enum Target<'a> {
    Cpu(&'a cpu::Cpu),
    #[cfg_attr(not(feature = "cuda"), allow(dead_code))]
    Gpu(cuda::Operation<'a>),
}

impl Device {
    /// Has `launches` queue its work, unless an input is poisoned. If a kernel fails, the buffers
    /// that the operation writes are poisoned. It waits for work that uses borrowed memory.
    pub(crate) fn submit(
        &self,
        code: &Code,
        uses: &Uses,
        launches: &mut dyn FnMut(&mut Queue) -> Result<()>,
    ) -> Result<()> {
        let result = self.enqueue(code, uses, launches);
        match &self.0.backend {
            // A borrow may end with this call, and the memory's owner never hears of poison.
            Backend::Gpu(gpu) if uses.iter().any(|(buffer, _)| buffer.is_borrowed()) => {
                result.and(gpu.collect_faults())?;
                let mut outputs =
                    uses.iter().filter(|(it, how)| it.is_borrowed() && *how != Use::Read);
                outputs.try_for_each(|(buffer, _)| gpu.report_poison(&buffer.health))
            }
            _ => result,
        }
    }

    fn enqueue(
        &self,
        code: &Code,
        uses: &Uses,
        launches: &mut dyn FnMut(&mut Queue) -> Result<()>,
    ) -> Result<()> {
        let target = match &self.0.backend {
            Backend::Cpu(cpu) => {
                let mut inputs = uses.iter().filter(|(_, how)| *how != Use::Overwrite);
                inputs.try_for_each(|(buffer, _)| buffer.vouch())?;
                Target::Cpu(cpu)
            }
            Backend::Gpu(gpu) => Target::Gpu(gpu.begin(code, uses)?),
        };
        // On a GPU the queue holds the journal, so that nothing is judged before the end of this.
        let mut queue = Queue { code, target };
        let result = launches(&mut queue);
        for (buffer, how) in uses {
            match (&result, how) {
                (Ok(()), Use::Overwrite) => buffer.health.set(None),
                (Err(Error::Kernel(fault)), Use::Modify | Use::Overwrite) => {
                    buffer.health.set(Some(fault.clone()));
                }
                _ => {}
            }
        }
        result
    }
}

impl Queue<'_> {
    fn refuse<T>(&self, reason: String) -> Result<T> {
        Err(Error::Launch { kernel: self.code.name, reason })
    }

    /// The most threads and the most shared memory that a block of this kernel can have.
    fn block_limits(&self) -> (usize, usize) {
        match &self.target {
            Target::Cpu(_) => (self.code.max_threads, cpu::limits().shared),
            Target::Gpu(operation) => operation.block_limits(),
        }
    }

    fn check_block(&self, threads: usize, shared: usize) -> Result<()> {
        let (most_threads, most_shared) = self.block_limits();
        if !(self.code.min_threads..=most_threads).contains(&threads) {
            let from = if self.code.min_threads < most_threads { "1 to " } else { "" };
            return self.refuse(format!("a block has {from}{most_threads} threads, not {threads}"));
        }
        if shared > most_shared {
            return self.refuse(format!(
                "it needs {shared} bytes of shared memory, and a block can have {most_shared}"
            ));
        }
        Ok(())
    }

    /// How many such blocks run at once.
    pub fn resident_blocks(&self, threads: usize, shared: usize) -> Result<usize> {
        self.check_block(threads, shared)?;
        match &self.target {
            Target::Cpu(_) => Ok(cpu::resident_blocks(threads, self.code.cooperative)),
            Target::Gpu(operation) => operation.resident_blocks(threads, shared),
        }
    }

    /// The block size with the best occupancy.
    pub fn best_threads(&self, shared: usize) -> Result<usize> {
        self.check_block(self.code.min_threads, shared)?;
        match &self.target {
            _ if self.code.min_threads == self.code.max_threads => Ok(self.code.max_threads),
            Target::Cpu(_) => Ok(self.code.max_threads.min(256)),
            Target::Gpu(operation) => operation.best_threads(shared),
        }
    }

    /// # Safety
    /// `A` is the kernel's argument type, bound to the operation's buffers and to `geometry.shared`.
    pub unsafe fn launch<A>(&mut self, geometry: Geometry, arguments: A) -> Result<()> {
        let mut packet = Packet { report: Report::default(), arguments };
        let (whole, arguments) = (&raw mut packet, &raw const packet.arguments);
        // SAFETY: the caller's promise. A packet starts with its report.
        unsafe { self.launch_packet(geometry, whole.cast(), arguments.cast()) }
    }

    unsafe fn launch_packet(
        &mut self,
        geometry: Geometry,
        packet: *mut Report,
        arguments: *const (),
    ) -> Result<()> {
        let Geometry { blocks, threads, shared } = geometry;
        self.check_block(threads, shared)?;
        let (most, kind) = match self.code.cooperative {
            true => (self.resident_blocks(threads, shared)?, "a cooperative grid"),
            false => (i32::MAX as usize, "a grid"),
        };
        if blocks > most {
            return self.refuse(format!(
                "{kind} can have {most} blocks of {threads} threads here, not {blocks}"
            ));
        }
        // SAFETY: the geometry is checked above, and the caller promises the arguments.
        unsafe {
            match &mut self.target {
                _ if blocks == 0 => Ok(()),
                Target::Cpu(cpu) => cpu.launch(self.code, geometry, arguments),
                Target::Gpu(operation) => operation.launch(geometry, packet, self.code.cooperative),
            }
        }
    }
}
