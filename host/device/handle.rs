//! [`Device`], the shared handle to a back end.

use super::backend::Backend;
use super::sync::lock;
use crate::tuning::{Limits, Tuning};
use crate::{Error, Result};
use std::fmt;
use std::sync::{Arc, Mutex};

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
    backend: Box<dyn Backend>,
    fallback_reason: Option<Error>,
    tuning: Mutex<Tuning>,
}

impl Device {
    pub(super) fn new(backend: impl Backend, fallback_reason: Option<Error>) -> Self {
        let tuning = Mutex::new(backend.default_tuning());
        Self(Arc::new(Inner { backend: Box::new(backend), fallback_reason, tuning }))
    }

    #[inline]
    pub(super) fn backend(&self) -> &dyn Backend {
        &*self.0.backend
    }

    /// Whether this is a GPU.
    pub fn is_gpu(&self) -> bool {
        self.backend().is_gpu()
    }

    /// Why [`auto`](Self::auto) chose the CPU, if it did.
    pub fn fallback_reason(&self) -> Option<&Error> {
        self.0.fallback_reason.as_ref()
    }

    /// Waits for queued work, and leaves any failure for a later call to report.
    pub(crate) fn wait(&self) {
        self.backend().wait();
    }

    /// The bytes that this device holds for arrays, including those that it keeps for reuse.
    pub fn memory_held(&self) -> Result<usize> {
        self.backend().memory_held()
    }

    pub(crate) fn checks_races(&self) -> bool {
        self.backend().checks_races()
    }

    pub(crate) fn limits(&self) -> Limits {
        self.backend().limits()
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

/// Equal if they are clones.
impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self.backend(), f)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
