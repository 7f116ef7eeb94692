//! An application's kernels, which are found by name at their first launch.

use super::stored::{Module, Stored};

/// The kernels of one device crate, for each architecture in rising order.
pub struct Library(&'static [Module]);

impl Library {
    /// # Safety
    /// The modules are what `warpwise-build` wrote.
    pub const unsafe fn new(modules: &'static [Module]) -> Self {
        Self(modules)
    }
}

/// Every library that the program includes. The linker gathers them.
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
            use $crate::__private::{LIBRARIES, Library, Module, linkme};

            static MODULES: &[Module] = $crate::__modules!($package);

            #[linkme::distributed_slice(LIBRARIES)]
            #[linkme(crate = linkme)]
            // SAFETY: the builder wrote these from the crate that the handles come from.
            static LIBRARY: Library = unsafe { Library::new(MODULES) };
        };
    };
}

/// The modules that the builder wrote for a package.
#[doc(hidden)]
#[macro_export]
macro_rules! __modules {
    ($package:literal) => {{
        #[allow(unused_imports)]
        use $crate::__private::{Module, Row, Target, part};
        include!(concat!(env!("OUT_DIR"), "/", $package, ".warpwise.rs"))
    }};
}

/// The kernel in each library that has it, for the newest architecture that is not newer than `sm`.
pub(crate) fn find(symbol: &str, sm: u32) -> impl Iterator<Item = Stored> {
    LIBRARIES.iter().filter_map(move |library| {
        library.0.iter().rfind(|module| module.target.sm <= sm)?.find(symbol)
    })
}
