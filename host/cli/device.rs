//! `--device`.

use crate::progress;
use anyhow::{Context, Result};
use std::str::FromStr;
use warpwise::Device;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    /// The first usable GPU, or else the CPU.
    Auto,
    /// The first usable GPU, and never the CPU.
    AnyGpu,
    /// The GPU with this CUDA ordinal.
    Gpu(usize),
    Cpu,
}

impl FromStr for Choice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match (text, text.strip_prefix("gpu:")) {
            ("auto", _) => Ok(Self::Auto),
            ("gpu", _) => Ok(Self::AnyGpu),
            ("cpu", _) => Ok(Self::Cpu),
            (_, Some(ordinal)) => ordinal
                .parse()
                .map(Self::Gpu)
                .map_err(|_| "`gpu:` takes the number of a GPU, and the first is `gpu:0`"),
            _ => Err("give `auto`, `gpu`, `gpu:N` or `cpu`"),
        }
    }
}

impl Choice {
    /// Opens the device, and names it on stderr.
    pub fn open(self) -> Result<Device> {
        let device = progress::during("opening the device", || match self {
            Self::Auto | Self::AnyGpu => Device::auto(),
            Self::Gpu(ordinal) => Device::gpu(ordinal),
            Self::Cpu => Ok(Device::cpu()),
        })?;
        if let (Self::AnyGpu, Some(why)) = (self, device.fallback_reason()) {
            return Err(why.clone().into());
        }
        if !device.is_gpu() {
            start_threads()?;
        }
        match device.fallback_reason() {
            Some(why) => eprintln!("device: {device}, as there is {why}"),
            None => eprintln!("device: {device}"),
        }
        Ok(device)
    }
}

/// Starts Rayon's threads. Left to itself, it would panic if there is no memory for their stacks.
fn start_threads() -> Result<()> {
    match rayon::ThreadPoolBuilder::new().build_global() {
        // An error with no source means that they are already running.
        Err(error) if std::error::Error::source(&error).is_some() => Err(error).context(
            "out of memory or threads for the CPU device; set RAYON_NUM_THREADS to use fewer",
        ),
        _ => Ok(()),
    }
}
