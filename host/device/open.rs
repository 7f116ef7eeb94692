//! Choosing a back end, and opening it.

use super::cpu::{Cpu, CpuOptions};
#[cfg(feature = "cuda")]
use super::cuda;
use super::handle::Device;
use crate::{Error, Result};

/// Opening a device.
impl Device {
    /// The first GPU that can be used, or else the CPU. It skips a GPU that is too old, held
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
        Ok(Self::new(Cpu::new(CpuOptions::default()), Some(why)))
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
        cfg_select! {
            feature = "cuda" => cuda::count().unwrap_or(0),
            _ => 0,
        }
    }

    /// The GPU with this CUDA ordinal. It needs the `cuda` feature and compute capability 7.0.
    ///
    /// Its primary context becomes the calling thread's current one, unless the thread has a
    /// context that Warpwise has not opened.
    #[cfg_attr(not(feature = "cuda"), allow(unused_variables))]
    pub fn gpu(ordinal: usize) -> Result<Self> {
        cfg_select! {
            feature = "cuda" => cuda::Gpu::open(ordinal).map(|gpu| Self::new(gpu, None)),
            _ => Err(Error::NoGpu("warpwise was built without its `cuda` feature".into())),
        }
    }

    /// The CPU device, which runs the same kernels and reports their misuse of barriers.
    pub fn cpu() -> Self {
        Self::cpu_with(CpuOptions::default())
    }

    /// The CPU device, with a seed or other [options](CpuOptions).
    pub fn cpu_with(options: CpuOptions) -> Self {
        Self::new(Cpu::new(options), None)
    }
}
