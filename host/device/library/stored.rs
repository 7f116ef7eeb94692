//! The form in which the builder stores kernels, and reading one back.

use std::cmp::Ordering;

/// One kernel for one architecture. Kernels that share a mutable static are in one PTX module, so
/// their rows point to the same text.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Row {
    pub symbol: &'static str,
    pub packet_bytes: usize,
    /// The `ParameterLayout` of each parameter, as the GPU's build saw it.
    pub layouts: &'static [u128],
    /// Whether a thread can stop early, as it does in a panic.
    pub can_fail: bool,
    /// Whether it has a very large function, whose parts must be compiled apart and then linked.
    pub is_large: bool,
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

impl Module {
    pub(super) const fn find(&self, symbol: &str) -> Option<Stored> {
        let mut rows = self.rows;
        while !rows.is_empty() {
            let (before, [middle, after @ ..]) = rows.split_at(rows.len() / 2) else { break };
            rows = match compare(symbol.as_bytes(), middle.symbol.as_bytes()) {
                Ordering::Less => before,
                Ordering::Equal => return Some(Stored { sm: self.target.sm, row: *middle }),
                Ordering::Greater => after,
            };
        }
        None
    }
}

/// `Ord::cmp`, which is not `const`.
const fn compare(mut a: &[u8], mut b: &[u8]) -> Ordering {
    loop {
        match (a, b) {
            ([x, a_rest @ ..], [y, b_rest @ ..]) if *x == *y => (a, b) = (a_rest, b_rest),
            ([], []) => return Ordering::Equal,
            ([], _) => return Ordering::Less,
            ([x, ..], [y, ..]) if *x < *y => return Ordering::Less,
            _ => return Ordering::Greater,
        }
    }
}

/// A kernel in a module.
#[derive(Clone, Copy)]
pub(crate) struct Stored {
    pub sm: u32,
    pub row: Row,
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
