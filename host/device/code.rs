//! What a back end is told about a launch: the kernel, and the size of its grid.

use super::library::BuiltIn;
use warpwise_gpu::__private::{Entry, Packet, Parameter};

/// A type-erased kernel.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "cuda"), allow(dead_code))]
pub(crate) struct Code {
    pub name: &'static str,
    pub symbol: &'static str,
    /// Its PTX, if it is one of the library's own.
    pub built_in: &'static BuiltIn,
    pub is_built_in: bool,
    /// The file, line and column of its attribute.
    pub definition: (&'static str, u32, u32),
    pub parameters: &'static [Parameter],
    pub packet_bytes: usize,
    pub cooperative: bool,
    pub awaits_previous: bool,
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
            symbol: K::SYMBOL,
            built_in: const { &BuiltIn::named(K::SYMBOL) },
            is_built_in: K::IS_BUILT_IN,
            definition: K::DEFINITION,
            parameters: K::PARAMETERS,
            packet_bytes: size_of::<Packet<K::Arguments>>(),
            cooperative: K::COOPERATIVE,
            awaits_previous: K::AWAITS_PREVIOUS,
            min_threads: K::THREADS.0,
            max_threads: K::THREADS.1,
            // SAFETY: `Queue::launch` passes this kernel's arguments.
            run: |arguments| unsafe { K::run(&*arguments.cast()) },
        }
    }
}

/// A launch configuration.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Geometry {
    pub blocks: usize,
    /// In each block.
    pub threads: usize,
    /// The kernel's own shared memory, in bytes.
    pub shared: usize,
}
