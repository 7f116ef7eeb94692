//! What every device on one GPU shares: its primary context and its limits.

use super::context::Context;
use super::driver::{self, call};
use crate::device::{library, lock};
use crate::tuning::Limits;
use crate::{Error, Result};
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::sync::Mutex;

const OLDEST_SM: u32 = 70;

/// From `CUdevice_attribute`.
mod attribute {
    pub const MULTIPROCESSORS: i32 = 16;
    pub const L2_BYTES: i32 = 38;
    pub const MAJOR: i32 = 75;
    pub const MINOR: i32 = 76;
    pub const F64_SLOWDOWN: i32 = 87;
    pub const BLOCK_SHARED_BYTES: i32 = 97;
    pub const HAS_POOLS: i32 = 115;
}

static CARDS: Mutex<BTreeMap<usize, &Card>> = Mutex::new(BTreeMap::new());

/// It lives until the process ends, so that no resource can outlast the context.
pub(super) struct Card {
    pub name: String,
    pub ordinal: i32,
    pub sm: u32,
    /// The architecture of the PTX that it loads. It is at most `sm`, and an old driver can limit
    /// it further.
    pub ptx_sm: u32,
    /// All of its memory, in bytes.
    pub memory: usize,
    /// The most shared memory of a block, in bytes.
    pub block_shared: usize,
    pub limits: Limits,
    pub context: Context,
}

/// The GPUs that CUDA sees.
pub fn count() -> Result<usize> {
    let mut count = 0;
    // SAFETY: the only pointer is to a local.
    unsafe {
        match driver::cuInit(0) {
            0 => call!(cuDeviceGetCount(&mut count)).map(|()| count as usize),
            driver::STUB_LIBRARY => Err(Error::NoGpu("no NVIDIA driver is installed".into())),
            code => Err(Error::NoGpu(driver::describe(code))),
        }
    }
}

impl Card {
    pub fn get(ordinal: usize) -> Result<&'static Self> {
        let mut cards = lock(&CARDS);
        if let Some(card) = cards.get(&ordinal) {
            return Ok(card);
        }
        let card = Box::leak(Box::new(Self::open(ordinal)?));
        cards.insert(ordinal, card);
        Ok(card)
    }

    /// Whether the calling thread's context is that of a card which has been opened.
    pub fn any_is_current() -> bool {
        lock(&CARDS).values().any(|card| card.context.is_current())
    }

    fn open(ordinal: usize) -> Result<Self> {
        let count = count()?;
        if ordinal >= count {
            return Err(Error::NoGpu(format!("there is no GPU {ordinal}: CUDA sees {count}")));
        }
        let mut version = 0;
        let mut device = 0;
        let mut name = [0; 256];
        let mut memory = 0;
        // SAFETY: the pointers are to locals, and `name` has that many bytes.
        unsafe {
            call!(cuDriverGetVersion(&mut version))?;
            call!(cuDeviceGet(&mut device, ordinal as i32))?;
            call!(cuDeviceGetName(name.as_mut_ptr(), name.len() as i32, device))?;
            call!(cuDeviceTotalMem_v2(&mut memory, device))?;
        }
        let query = |attribute| {
            let mut value = 0;
            // SAFETY: the pointer is to a local.
            unsafe { call!(cuDeviceGetAttribute(&mut value, attribute, device)) }
                .map(|()| value as usize)
        };
        let sm = (query(attribute::MAJOR)? * 10 + query(attribute::MINOR)?) as u32;
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy();
        let name = format!("{name} (GPU {ordinal}, sm_{sm})");
        let unusable = |why: &str| Error::NoGpu(format!("{name} {why}"));

        if sm < OLDEST_SM {
            return Err(unusable(&format!("is too old: sm_{OLDEST_SM} is the oldest")));
        }
        if query(attribute::HAS_POOLS).unwrap_or(0) == 0 {
            return Err(unusable("has no memory pools, which need CUDA 11.2 and a whole GPU"));
        }
        let cuda = (version as u32 / 1000, version as u32 % 1000 / 10);
        let built_in = library::target_for(sm, cuda)
            .ok_or_else(|| unusable("can load none of this program's PTX"))?;
        let block_shared = query(attribute::BLOCK_SHARED_BYTES)?;
        let limits = Limits {
            processors: query(attribute::MULTIPROCESSORS)?,
            shared: Limits::left_to_kernel(block_shared, built_in.checked),
            l2: query(attribute::L2_BYTES)?,
            f64_slowdown: query(attribute::F64_SLOWDOWN)?,
        };
        let context = Context::retain(device).map_err(|code| match code {
            driver::DEVICE_UNAVAILABLE => {
                unusable("is busy: its compute mode keeps this process out")
            }
            driver::OUT_OF_MEMORY => unusable("is full: it has no memory for a context"),
            _ => unusable(&format!("cannot be opened: {}", driver::describe(code))),
        })?;
        Ok(Self {
            name,
            ordinal: device,
            sm,
            ptx_sm: built_in.sm,
            memory,
            block_shared,
            limits,
            context,
        })
    }
}
