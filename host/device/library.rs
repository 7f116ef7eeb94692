//! The PTX that `include_kernels!` puts into the program.
#![cfg_attr(not(feature = "cuda"), allow(dead_code))]

use std::ops::Range;

/// One kernel. The ranges are in its [`Module`]'s data, and kernels that share a static have the
/// same ones.
#[allow(missing_docs)]
pub struct Row {
    pub symbol: &'static str,
    pub packet_bytes: usize,
    /// The `ParameterLayout` of each parameter, as the GPU's build saw it.
    pub layouts: &'static [u64],
    /// What the kernel needs, and then the kernel.
    pub ptx: [Range<usize>; 2],
    pub machine_code: Range<usize>,
}

/// The kernels of one device crate for one architecture.
#[allow(missing_docs)]
pub struct Module {
    pub sm: u32,
    /// The oldest driver that reads this PTX, as a CUDA release.
    pub cuda: (u32, u32),
    pub checked: bool,
    /// Compressed.
    pub data: &'static [u8],
    /// Sorted by symbol.
    pub rows: &'static [Row],
}

/// The kernels of one device crate, for each architecture in rising order.
pub struct Library(&'static [Module]);

impl Library {
    /// # Safety
    /// The modules are what `warpwise-build` wrote.
    pub const unsafe fn new(modules: &'static [Module]) -> Self {
        Self(modules)
    }
}

/// Every library in the program. The linker gathers them.
#[linkme::distributed_slice]
pub static LIBRARIES: [Library];

/// Puts into this program the PTX that its build script made for the named device crate.
///
/// Say it once, anywhere in the package that has the build script. The name is that of the device
/// crate's package, which here is our own.
///
/// ```
/// use warpwise::{ops::sqrt, prelude::*};
///
/// warpwise::include_kernels!("warpwise-gpu");
///
/// let x = Device::auto()?.array(&[4.0, 9.0], [2])?;
/// assert_eq!(sqrt.map(&x)?.to_vec()?, [2.0, 3.0]);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[macro_export]
macro_rules! include_kernels {
    ($package:literal) => {
        const _: () = {
            $crate::__include_kernels!($package, MODULES);
        };
    };
}

/// Defines the static `$modules`, and adds it to the program's libraries.
#[doc(hidden)]
#[macro_export]
macro_rules! __include_kernels {
    ($package:literal, $modules:ident) => {
        static $modules: &[$crate::__private::Module] = {
            #[allow(unused_imports)]
            use $crate::__private::{Module, Row};
            include!(concat!(env!("OUT_DIR"), "/", $package, ".warpwise.rs"))
        };

        const _: () = {
            use $crate::__private::{LIBRARIES, Library, linkme};

            #[linkme::distributed_slice(LIBRARIES)]
            #[linkme(crate = linkme)]
            // SAFETY: the builder wrote these from the crate that the handles come from.
            static LIBRARY: Library = unsafe { Library::new($modules) };
        };
    };
}

__include_kernels!("warpwise-gpu", BUILT_IN);

/// The newest built-in kernels that a GPU of architecture `sm` runs with a driver of release `cuda`.
pub(crate) fn built_in(sm: u32, cuda: (u32, u32)) -> Option<&'static Module> {
    BUILT_IN.iter().rfind(|module| module.sm <= sm && module.cuda <= cuda)
}

/// A kernel in a library.
#[derive(Clone, Copy)]
pub(crate) struct Stored {
    pub module: &'static Module,
    pub row: &'static Row,
}

/// The kernel in each library that has it, for the newest architecture that is not newer than `sm`.
pub(crate) fn find(symbol: &str, sm: u32) -> impl Iterator<Item = Stored> {
    LIBRARIES.iter().filter_map(move |library| {
        let module = library.0.iter().rfind(|module| module.sm <= sm)?;
        let row = module.rows.binary_search_by_key(&symbol, |row| row.symbol).ok()?;
        Some(Stored { module, row: &module.rows[row] })
    })
}

#[cfg(feature = "cuda")]
impl Stored {
    /// The same for all the kernels that must be loaded together, and for no others.
    pub fn group(self) -> usize {
        self.module.data.as_ptr().addr() + self.row.ptx[1].start
    }

    fn inflate(self, range: &Range<usize>) -> Vec<u8> {
        let data = &self.module.data[range.clone()];
        miniz_oxide::inflate::decompress_to_vec(data).expect("the builder compressed this")
    }

    pub fn ptx(self) -> String {
        let bytes = self.row.ptx.each_ref().map(|part| self.inflate(part)).concat();
        String::from_utf8(bytes).expect("the builder wrote text")
    }

    /// A cubin for exactly this architecture.
    pub fn machine_code(self, sm: u32) -> Option<Vec<u8>> {
        let range = &self.row.machine_code;
        (self.module.sm == sm && !range.is_empty()).then(|| self.inflate(range))
    }
}

/// The PTX that a GPU of architecture `sm` would load for a kernel.
#[cfg(feature = "cuda")]
pub fn ptx(symbol: &str, sm: u32) -> Option<String> {
    find(symbol, sm).next().map(Stored::ptx)
}
