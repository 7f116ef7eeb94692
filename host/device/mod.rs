//! The two devices, behind one type.

mod buffer;
mod cpu;
#[cfg(feature = "cuda")]
mod cuda;
#[cfg(not(feature = "cuda"))]
#[path = "no_cuda.rs"]
mod cuda;
pub(crate) mod library;
mod queue;

pub(crate) use buffer::{Buffer, TICKETS, Use};
pub use cpu::CpuOptions;
#[cfg(feature = "cuda")]
pub(crate) use cuda::compiled::{Compiler, Piece};
pub(crate) use queue::{Code, Geometry, Queue, Uses};

use crate::tuning::{Limits, Tuning};
use crate::{Error, Result};
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A GPU or the CPU, with one queue of work.
///
/// Clones are the same device, and threads may share it. Opening a GPU twice gives two devices,
/// whose arrays do not mix. Launches on a GPU return before they finish; reading an array waits.
///
/// ```
/// use warpwise::Device;
///
/// let device = Device::auto()?;
/// assert_eq!(device.is_gpu(), device.fallback_reason().is_none());
/// assert!(device == device.clone() && device != Device::cpu());
///
/// let sevens = device.full(7_u8, [1000])?;
/// device.synchronize()?;
/// assert!(device.memory_held()? >= 1000);
/// assert_eq!(sevens.sum(None)?.item()?, 7000);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    backend: Backend,
    fallback: Option<Error>,
    tuning: Mutex<Tuning>,
}

enum Backend {
    Cpu(cpu::Cpu),
    #[cfg_attr(not(feature = "cuda"), allow(dead_code))]
    Gpu(cuda::Gpu),
}

impl Device {
    fn new(backend: Backend, fallback: Option<Error>) -> Self {
        let tuning = match &backend {
            Backend::Cpu(_) => Tuning::CPU,
            Backend::Gpu(gpu) => Tuning::for_gpu(gpu.limits()),
        };
        Self(Arc::new(Inner { backend, fallback, tuning: Mutex::new(tuning) }))
    }

    /// The first GPU that can be used, or else the CPU. It passes over a GPU that is too old, held
    /// by another process, or too full to open.
    pub fn auto() -> Result<Self> {
        let mut reasons = Vec::new();
        // With no GPU at all, trying the first gives the reason.
        for ordinal in 0..Self::gpu_count().max(1) {
            match Self::gpu(ordinal) {
                Ok(device) => return Ok(device),
                Err(Error::NoGpu(why)) => reasons.push(why),
                Err(error) => reasons.push(format!("GPU {ordinal} cannot be opened: {error}")),
            }
        }
        let why = Error::NoGpu(reasons.join("; "));
        Ok(Self::new(Backend::Cpu(cpu::Cpu::new(CpuOptions::default())), Some(why)))
    }

    /// How many GPUs CUDA sees, whether or not they can be used. It is 0 with no driver, or without
    /// the `cuda` feature.
    ///
    /// ```
    /// use warpwise::Device;
    ///
    /// assert!(Device::gpu(Device::gpu_count()).is_err());
    /// ```
    pub fn gpu_count() -> usize {
        cuda::count().unwrap_or(0)
    }

    /// The GPU with this CUDA ordinal. It needs the `cuda` feature and compute capability 7.0.
    ///
    /// Its primary context becomes the calling thread's current one, unless the thread has a
    /// context that Warpwise has not opened.
    pub fn gpu(ordinal: usize) -> Result<Self> {
        cuda::Gpu::open(ordinal).map(|gpu| Self::new(Backend::Gpu(gpu), None))
    }

    /// The CPU device, which runs the same kernels and reports their misuse of barriers.
    pub fn cpu() -> Self {
        Self::cpu_with(CpuOptions::default())
    }

    /// The CPU device, with a seed or other [options](CpuOptions).
    pub fn cpu_with(options: CpuOptions) -> Self {
        Self::new(Backend::Cpu(cpu::Cpu::new(options)), None)
    }

    /// Whether this is a GPU.
    pub fn is_gpu(&self) -> bool {
        matches!(self.0.backend, Backend::Gpu(_))
    }

    /// Why [`auto`](Self::auto) chose the CPU, if it did.
    pub fn fallback_reason(&self) -> Option<&Error> {
        self.0.fallback.as_ref()
    }

    /// Waits for all queued work, and returns the first kernel failure not yet reported.
    pub fn synchronize(&self) -> Result<()> {
        match &self.0.backend {
            Backend::Cpu(_) => Ok(()),
            Backend::Gpu(gpu) => gpu.synchronize(),
        }
    }

    /// Waits for queued work, and leaves any failure for later.
    pub(crate) fn wait(&self) {
        if let Backend::Gpu(gpu) = &self.0.backend {
            gpu.wait();
        }
    }

    /// The bytes that this device holds for arrays, including those that it keeps for reuse.
    pub fn memory_held(&self) -> Result<usize> {
        match &self.0.backend {
            Backend::Cpu(cpu) => Ok(cpu.memory.held()),
            Backend::Gpu(gpu) => gpu.memory_held(),
        }
    }

    pub(crate) fn limits(&self) -> Limits {
        match &self.0.backend {
            Backend::Cpu(_) => cpu::limits(),
            Backend::Gpu(gpu) => gpu.limits(),
        }
    }

    #[doc(hidden)]
    pub fn tuning(&self) -> Tuning {
        *lock(&self.0.tuning)
    }

    /// Lets tests reach every plan with small arrays, and benchmarks try other constants.
    #[doc(hidden)]
    pub fn set_tuning(&self, tuning: Tuning) {
        *lock(&self.0.tuning) = tuning;
    }
}

/// Nothing here leaves its data half-changed when it panics.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Equal if they are clones.
impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0.backend {
            Backend::Cpu(_) => write!(f, "CPU ({} threads)", cpu::limits().processors),
            Backend::Gpu(gpu) => f.write_str(gpu.name()),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
