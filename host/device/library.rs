//! The PTX that `include_kernels!` puts into the program.

use std::ops::Range;

/// A kernel's symbol, the size of its parameter, and where the two parts of its PTX and its
/// machine code are.
type Row = (&'static str, usize, [Range<usize>; 2], Range<usize>);

/// An architecture, its compressed kernels, and their rows, sorted by symbol.
pub type Module = (u32, &'static [u8], &'static [Row]);

/// The kernels of one device crate, for each architecture in rising order.
pub struct Library(#[cfg_attr(not(feature = "cuda"), allow(dead_code))] &'static [Module]);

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

#[cfg(feature = "cuda")]
pub(crate) struct Stored {
    pub packet_bytes: usize,
    pub ptx: String,
    /// A cubin for exactly this architecture.
    pub machine_code: Option<Vec<u8>>,
}

/// The kernel, for the newest architecture that is not newer than `sm`.
#[cfg(feature = "cuda")]
pub(crate) fn find(symbol: &str, sm: u32) -> Option<Stored> {
    LIBRARIES.iter().find_map(|library| {
        let (built_for, data, rows) = library.0.iter().rfind(|module| module.0 <= sm)?;
        let row = rows.binary_search_by_key(&symbol, |row| row.0).ok()?;
        let (_, packet_bytes, [needs, kernel], machine_code) = rows[row].clone();
        let inflate = |range| miniz_oxide::inflate::decompress_to_vec(&data[range]).ok();
        let usable = *built_for == sm && !machine_code.is_empty();
        Some(Stored {
            packet_bytes,
            ptx: String::from_utf8([inflate(needs)?, inflate(kernel)?].concat()).ok()?,
            machine_code: usable.then(|| inflate(machine_code)).flatten(),
        })
    })
}

/// The PTX that a GPU of architecture `sm` would load for a kernel.
#[cfg(feature = "cuda")]
pub fn ptx(symbol: &str, sm: u32) -> Option<String> {
    find(symbol, sm).map(|stored| stored.ptx)
}
