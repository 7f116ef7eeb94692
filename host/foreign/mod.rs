//! Kernels from other compilers, such as nvcc and Rust-CUDA. It needs the `cuda` feature and a GPU.
//!
//! ```no_run
//! use warpwise::foreign::{Argument, Module};
//!
//! let device = warpwise::Device::gpu(0)?;
//! let scale = Module::load(&device, &std::fs::read_to_string("scale.ptx")?)?.kernel("scale")?;
//! let mut x = device.array(&[1.0_f32, 2.0], [2])?;
//! // SAFETY: it is `fn scale(x: &mut [f32], factor: f32)`, and stays inside its slice.
//! unsafe { scale.launch(1, 32, 0, &[Argument::slice_mut(&mut x), Argument::value(3.0_f32)]) }?;
//! assert_eq!(x.to_vec()?, [3.0, 6.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod argument;
mod signature;

pub use argument::Argument;

use crate::device::{Dimensions, Function, LoadedModule, Uses};
use crate::{Device, Error, Result};
use cust::function::{BlockSize, GridSize};
use signature::{Signature, signatures};
use std::fmt;
use std::sync::Arc;

/// The most blocks along each axis of a grid, and the most threads along each axis of a block.
const LARGEST_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
const LARGEST_BLOCK: [u32; 3] = [1024, 1024, 64];

/// PTX that is loaded on a GPU. The example is at the top of [this module](self).
pub struct Module {
    device: Device,
    loaded: Arc<LoadedModule>,
    entries: Vec<Signature>,
}

/// An entry of a [`Module`], which it keeps loaded. The example is at the top of [this module](self).
pub struct Kernel {
    device: Device,
    function: Function,
    name: String,
    sizes: Vec<usize>,
}

impl Module {
    /// Has the driver compile `ptx`. If it cannot, the error holds its log.
    pub fn load(device: &Device, ptx: &str) -> Result<Self> {
        let loaded = Arc::new(device.require_gpu()?.load_foreign(ptx)?);
        Ok(Self { device: device.clone(), loaded, entries: signatures(ptx) })
    }

    /// The entry with this name in the PTX. C++ mangles a name unless it is `extern "C"`.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let Some(entry) = self.entries.iter().find(|entry| entry.name == name) else {
            let names = Vec::from_iter(self.entries.iter().map(|entry| &entry.name));
            return Err(Error::Invalid(format!("the PTX has no entry `{name}`, only {names:?}")));
        };
        let opaque = || Error::Invalid(format!("`{name}` takes a texture, a sampler or a surface"));
        Ok(Kernel {
            sizes: entry.sizes.clone().ok_or_else(opaque)?,
            function: Function::new(self.loaded.clone(), name)?,
            device: self.device.clone(),
            name: name.into(),
        })
    }
}

impl Kernel {
    /// Queues the kernel on the device's stream, with `shared_bytes` of dynamic shared memory. A grid or a block is
    /// a `u32`, or a tuple of them in CUDA's order, `(x, y, z)`. An empty grid does nothing.
    ///
    /// It is an error if the count or the sizes of the arguments differ from those in the PTX. Poison in any of the
    /// arrays passes to those that the kernel writes. If the kernel traps, as on a failed `assert` or a panic, it
    /// ruins the context: every later call on this GPU is an [`Error::Driver`].
    ///
    /// # Safety
    /// Each argument has the type that the kernel expects. The kernel stays inside its arrays, writes only those
    /// passed as `_mut`, leaves valid elements there, and has no other undefined behaviour. That must hold even if an
    /// earlier launch has failed and left any values in them: [`synchronize`](Device::synchronize) first to rule
    /// that out.
    pub unsafe fn launch(
        &self,
        grid: impl Into<GridSize>,
        block: impl Into<BlockSize>,
        shared_bytes: usize,
        arguments: &[Argument],
    ) -> Result<()> {
        let reason = "a recording holds only Warpwise's own kernels";
        self.device.refuse_in_recording("foreign::Kernel::launch", reason)?;
        let (GridSize { x, y, z }, block) = (grid.into(), block.into());
        let dimensions = Dimensions {
            grid: [x, y, z],
            block: [block.x, block.y, block.z],
            shared: shared_bytes,
        };
        let refuse = |why| Error::Invalid(format!("cannot launch `{}`: {why}", self.name));
        let parameters = argument::parameters(arguments, &self.sizes).map_err(refuse)?;
        let uses = self.uses(arguments).map_err(refuse)?;
        self.check(dimensions).map_err(refuse)?;
        if dimensions.grid.contains(&0) {
            return Ok(());
        }
        // SAFETY: the parameters have the kernel's sizes, and the caller promises the rest.
        unsafe { self.device.launch_foreign(&self.function, dimensions, &parameters, &uses) }
    }

    fn uses(&self, arguments: &[Argument]) -> Result<Uses, String> {
        let mut uses = Uses::new();
        for (position, argument) in arguments.iter().enumerate() {
            let Some(array) = &argument.array else { continue };
            if array.buffer.device != self.device {
                return Err(format!(
                    "argument {position} is not on the module's device: move it with `to_device`"
                ));
            }
            if !array.is_contiguous {
                return Err(format!(
                    "argument {position} is not contiguous: copy it with `to_array`"
                ));
            }
            uses.push((array.buffer.clone(), array.how));
        }
        Ok(uses)
    }

    fn check(&self, Dimensions { grid, block, shared }: Dimensions) -> Result<(), String> {
        let Function { max_threads, max_shared, .. } = self.function;
        let fits =
            |sizes: [u32; 3], largest: [u32; 3]| sizes.iter().zip(&largest).all(|(a, b)| a <= b);
        if !fits(grid, LARGEST_GRID) {
            return Err(format!("a grid is at most {LARGEST_GRID:?}, not {grid:?}"));
        }
        if !fits(block, LARGEST_BLOCK)
            || !(1..=max_threads as u32).contains(&block.iter().product())
        {
            return Err(format!(
                "a block has 1 to {max_threads} threads and is at most {LARGEST_BLOCK:?}, not {block:?}"
            ));
        }
        if shared > max_shared {
            return Err(format!("it can have {max_shared} bytes of shared memory, not {shared}"));
        }
        Ok(())
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Module").field("entries", &self.entries).finish_non_exhaustive()
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Kernel").field("name", &self.name).finish_non_exhaustive()
    }
}
