//! The PTX that `include_kernels!` puts into the program.
#![cfg_attr(not(feature = "cuda"), allow(dead_code))]

/// One kernel for one architecture. Kernels that share a static have the same code.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Row {
    pub symbol: &'static str,
    pub packet_bytes: usize,
    /// The `ParameterLayout` of each parameter, as the GPU's build saw it.
    pub layouts: &'static [u64],
    /// The kernel's dependencies and then its code, each compressed. The text is a diff from sm_70
    /// to sm_90: each line starts with a space, `-` or `+`.
    pub ptx: [&'static [u8]; 2],
    /// Compressed, or empty.
    pub machine_code: &'static [u8],
}

/// What a module was built for.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Target {
    pub sm: u32,
    /// The oldest driver that reads this PTX, as a CUDA release.
    pub cuda: (u32, u32),
    pub checked: bool,
}

/// The kernels of one device crate for one architecture.
#[allow(missing_docs)]
pub struct Module {
    pub target: Target,
    /// Sorted by symbol.
    pub rows: &'static [Row],
}

/// The `N` bytes from `start`, for the source that the builder writes.
pub const fn part<const N: usize>(data: &[u8], start: usize) -> [u8; N] {
    *data.split_at(start).1.first_chunk().expect("the builder wrote this many bytes")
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
            use $crate::__private::{Module, Row, Target, part};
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
pub(crate) fn built_in(sm: u32, cuda: (u32, u32)) -> Option<Target> {
    BUILT_IN.iter().map(|it| it.target).rfind(|target| target.sm <= sm && target.cuda <= cuda)
}

/// A kernel in a library.
#[derive(Clone, Copy)]
pub(crate) struct Stored {
    sm: u32,
    pub row: Row,
}

/// The kernel in each library that has it, for the newest architecture that is not newer than `sm`.
pub(crate) fn find(symbol: &str, sm: u32) -> impl Iterator<Item = Stored> {
    LIBRARIES.iter().filter_map(move |library| {
        let module = library.0.iter().rfind(|module| module.target.sm <= sm)?;
        let row = module.rows.binary_search_by_key(&symbol, |row| row.symbol).ok()?;
        Some(Stored { sm: module.target.sm, row: module.rows[row] })
    })
}

#[cfg(feature = "cuda")]
impl Stored {
    /// The same for all the kernels that must be loaded together, and for no others.
    pub fn group(self) -> usize {
        self.row.ptx[1].as_ptr().addr()
    }

    /// The kernel's dependencies, and then its code.
    pub fn parts(self) -> [String; 2] {
        let marks = [' ', if self.sm < 90 { '-' } else { '+' }];
        self.row.ptx.map(|part| {
            let diff = String::from_utf8(inflate(part)).expect("the builder wrote text");
            diff.split_inclusive('\n').filter_map(|line| line.strip_prefix(marks)).collect()
        })
    }

    pub fn ptx(self) -> String {
        self.parts().concat()
    }

    /// A cubin for exactly this architecture.
    pub fn machine_code(self, sm: u32) -> Option<Vec<u8>> {
        let cubin = self.row.machine_code;
        (self.sm == sm && !cubin.is_empty()).then(|| inflate(cubin))
    }
}

#[cfg(feature = "cuda")]
fn inflate(part: &[u8]) -> Vec<u8> {
    miniz_oxide::inflate::decompress_to_vec(part).expect("the builder compressed this")
}

/// The PTX that a GPU of architecture `sm` would load for a kernel.
#[cfg(feature = "cuda")]
pub fn ptx(symbol: &str, sm: u32) -> Option<String> {
    find(symbol, sm).next().map(Stored::ptx)
}
