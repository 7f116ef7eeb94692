//! What every device on one GPU shares: its primary context and its compiled kernels.

use super::driver::{self, call};
use super::function::Function;
use crate::device::{Code, Limits, library, lock};
use crate::{Error, Result};
use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, OnceLock};

const OLDEST: u32 = 70;

/// It lives until the process ends, so that no resource can outlast the context.
pub(crate) struct Card {
    pub name: String,
    pub ordinal: i32,
    pub sm: u32,
    /// All of its memory, in bytes.
    pub memory: usize,
    pub limits: Limits,
    pub context: cust::context::Context,
    /// By symbol. Compiling one does not hold up launches of another.
    functions: Mutex<HashMap<&'static str, &'static OnceLock<Result<Function>>>>,
}

pub(super) fn from_cust(error: cust::error::CudaError) -> Error {
    Error::Driver { message: format!("opening the GPU failed: {}", driver::describe(error as i32)) }
}

impl Card {
    pub fn get(ordinal: usize) -> Result<&'static Self> {
        static CARDS: Mutex<BTreeMap<usize, &Card>> = Mutex::new(BTreeMap::new());
        let mut cards = lock(&CARDS);
        if let Some(card) = cards.get(&ordinal) {
            return Ok(card);
        }
        let card = Box::leak(Box::new(Self::open(ordinal)?));
        cards.insert(ordinal, card);
        Ok(card)
    }

    fn open(ordinal: usize) -> Result<Self> {
        // SAFETY: it takes no pointers.
        match unsafe { driver::cuInit(0) } {
            0 => {}
            34 => return Err(Error::NoGpu("no NVIDIA driver is installed".into())),
            code => return Err(Error::NoGpu(driver::describe(code))),
        }
        let count = cust::device::Device::num_devices().map_err(from_cust)?;
        if ordinal >= count as usize {
            return Err(Error::NoGpu(format!("there is no GPU {ordinal}: CUDA sees {count}")));
        }
        let device = cust::device::Device::get_device(ordinal as u32).map_err(from_cust)?;
        let attribute = |attribute| {
            let mut value = 0;
            // SAFETY: the pointer is to a local.
            unsafe { call!(cuDeviceGetAttribute(&mut value, attribute, device.as_raw())) }
                .map(|()| value as usize)
        };
        // From `CUdevice_attribute`.
        let [processors, major, minor, shared, pools] = [16, 75, 76, 97, 115].map(attribute);
        let (name, sm) = (device.name().map_err(from_cust)?, (major? * 10 + minor?) as u32);
        if sm < OLDEST {
            return Err(Error::NoGpu(format!("{name} is sm_{sm}, and sm_{OLDEST} is the oldest")));
        }
        if pools.unwrap_or(0) == 0 {
            return Err(Error::NoGpu(format!("the driver of {name} has no memory pools")));
        }
        Ok(Self {
            name: format!("{name} (GPU {ordinal}, sm_{sm})"),
            ordinal: device.as_raw(),
            sm,
            memory: device.total_memory().map_err(from_cust)?,
            limits: Limits { processors: processors?, shared: shared? },
            context: cust::context::Context::new(device).map_err(from_cust)?,
            functions: Mutex::default(),
        })
    }

    /// Makes the context current on this thread. Every entry point does.
    #[inline]
    pub fn bind(&self) -> Result<()> {
        // SAFETY: the context is never released.
        unsafe { call!(cuCtxSetCurrent(self.context.as_raw().cast())) }
    }

    /// The kernel, compiled at its first use.
    pub fn function(&'static self, code: &Code) -> Result<&'static Function> {
        let slot =
            *lock(&self.functions).entry(code.symbol).or_insert_with(|| Box::leak(Box::default()));
        slot.get_or_init(|| self.load(code)).as_ref().map_err(Error::clone)
    }

    fn load(&'static self, code: &Code) -> Result<Function> {
        let refuse = |reason: &str| Error::Launch { kernel: code.name, reason: reason.into() };
        let stored = library::find(code.symbol, self.sm).ok_or_else(|| {
            refuse(
                "this program has no PTX for it: build its crate with `warpwise_build::Builder` in \
                 build.rs, and name it in `warpwise::include_kernels!`",
            )
        })?;
        if stored.packet_bytes != code.packet_bytes {
            return Err(refuse(
                "its arguments differ between the host and the PTX: give the builder the same \
                 features of the device crate that the host has",
            ));
        }
        // A driver older than the toolkit refuses the machine code, but can compile the PTX.
        let ready =
            stored.machine_code.and_then(|cubin| Function::load(self, code.symbol, cubin).ok());
        ready.map_or_else(|| Function::load(self, code.symbol, stored.ptx.into_bytes()), Ok)
    }
}
