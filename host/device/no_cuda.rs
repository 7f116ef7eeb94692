//! In place of `cuda/` when the feature is off: a GPU type that has no values.

use super::buffer::Health;
use super::{Code, Geometry, Limits, Uses};
use crate::{Error, Result};
use warpwise_gpu::__private::Report;

pub(super) enum Gpu {}

pub(super) type Operation<'a> = &'a Gpu;

macro_rules! absent {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {$(
        pub fn $name(&self $(, _: $argument)*) $(-> $result)? {
            match *self {}
        }
    )*};
}

fn no_feature<T>() -> Result<T> {
    Err(Error::NoGpu("warpwise was built without its `cuda` feature".into()))
}

pub fn count() -> Result<usize> {
    no_feature()
}

impl Gpu {
    pub fn open(_: usize) -> Result<Self> {
        no_feature()
    }

    absent! {
        name() -> &str;
        limits() -> Limits;
        synchronize() -> Result<()>;
        wait();
        collect_faults() -> Result<()>;
        report_poison(&Health) -> Result<()>;
        vouch(&Health) -> Result<()>;
        memory_held() -> Result<usize>;
        allocate(usize) -> Result<Result<usize, usize>>;
        free(usize, usize);
        zero(usize, usize) -> Result<()>;
        upload(usize, &[u8]) -> Result<()>;
        download(usize, *mut u8, usize) -> Result<()>;
        tickets() -> usize;
        flag() -> (usize, std::sync::MutexGuard<'_, ()>);
        begin(&Code, &Uses) -> Result<Operation<'_>>;
        block_limits() -> (usize, usize);
        resident_blocks(usize, usize) -> Result<usize>;
        best_threads(usize) -> Result<usize>;
        launch(Geometry, *mut Report, bool) -> Result<()>;
    }
}
