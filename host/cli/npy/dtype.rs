//! The type of a file's elements, in the spellings that `numpy.dtype` takes.

use anyhow::{Result, bail};
use std::ffi::c_long;
use std::fmt;

/// The most characters of a type that a message repeats.
const LONGEST_SHOWN: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Bool,
    Signed,
    Unsigned,
    Float,
    Complex,
}

/// Each kind's letter, which the size in bytes follows.
const LETTERS: [(char, Kind); 5] = [
    ('b', Kind::Bool),
    ('i', Kind::Signed),
    ('u', Kind::Unsigned),
    ('f', Kind::Float),
    ('c', Kind::Complex),
];

const LONG: usize = size_of::<c_long>();
const POINTER: usize = size_of::<usize>();

/// The codes and names that stand for a kind and a size.
const NAMES: &[(&[&str], Kind, usize)] = &[
    (&["?", "bool", "bool_"], Kind::Bool, 1),
    (&["b", "int8", "byte"], Kind::Signed, 1),
    (&["h", "int16", "short"], Kind::Signed, 2),
    (&["i", "int32", "intc"], Kind::Signed, 4),
    (&["q", "int64", "longlong"], Kind::Signed, 8),
    (&["l", "long"], Kind::Signed, LONG),
    (&["n", "p", "int", "int_", "intp"], Kind::Signed, POINTER),
    (&["B", "uint8", "ubyte"], Kind::Unsigned, 1),
    (&["H", "uint16", "ushort"], Kind::Unsigned, 2),
    (&["I", "uint32", "uintc"], Kind::Unsigned, 4),
    (&["Q", "uint64", "ulonglong"], Kind::Unsigned, 8),
    (&["L", "ulong"], Kind::Unsigned, LONG),
    (&["N", "P", "uint", "uintp"], Kind::Unsigned, POINTER),
    (&["e", "float16", "half"], Kind::Float, 2),
    (&["f", "float32", "single"], Kind::Float, 4),
    (&["d", "float64", "double", "float"], Kind::Float, 8),
    (&["F", "complex64", "csingle"], Kind::Complex, 8),
    (&["D", "complex128", "cdouble", "complex"], Kind::Complex, 16),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dtype {
    pub kind: Kind,
    pub bytes: usize,
    pub is_big_endian: bool,
}

impl Dtype {
    /// In this machine's byte order.
    pub fn native(kind: Kind, bytes: usize) -> Self {
        Self { kind, bytes, is_big_endian: cfg!(target_endian = "big") }
    }

    pub fn is_native(self) -> bool {
        self == Self::native(self.kind, self.bytes)
    }

    /// Reads `<f4`, `f4`, `=f`, `float32` and the like. The error says what the file holds.
    pub fn parse(text: &str) -> Result<Self> {
        let code = text.strip_prefix(['<', '>', '=', '|']).unwrap_or(text);
        let named = NAMES.iter().find(|(names, ..)| names.contains(&code));
        let found = named.map(|&(_, kind, bytes)| (kind, bytes)).or_else(|| {
            LETTERS.iter().find_map(|&(letter, kind)| Some((kind, size_after(letter, code)?)))
        });
        match (found, code) {
            (Some((Kind::Float, 12 | 16)), _)
            | (_, "g" | "longdouble" | "float96" | "float128") => {
                bail!("it holds long doubles: save it as float64")
            }
            (Some((Kind::Complex, 24 | 32)), _)
            | (_, "G" | "clongdouble" | "complex192" | "complex256") => {
                bail!("it holds complex numbers of long doubles: save it as complex128")
            }
            (Some((kind, bytes)), _) if text.starts_with(['<', '>']) => {
                Ok(Self { kind, bytes, is_big_endian: text.starts_with('>') })
            }
            (Some((kind, bytes)), _) => Ok(Self::native(kind, bytes)),
            (_, "O" | "O4" | "O8" | "object" | "object_") => {
                bail!("it is an object array, which holds pickles, not numbers")
            }
            _ if code.starts_with(|c: char| c == '(' || c.is_ascii_digit()) => {
                bail!("it holds records or subarrays (`{}`), not numbers", shown(text))
            }
            _ if code.contains(',') => bail!("it holds records (`{}`), not numbers", shown(text)),
            _ => bail!("it holds `{}`, not numbers or booleans", shown(text)),
        }
    }
}

fn size_after(letter: char, code: &str) -> Option<usize> {
    code.strip_prefix(letter)?.trim_start().parse().ok()
}

/// The start of `text`, with nothing in it that a terminal would act on.
fn shown(text: &str) -> String {
    let mut chars = text.chars().map(|c| if c.is_control() { '?' } else { c });
    let start: String = chars.by_ref().take(LONGEST_SHOWN).collect();
    if chars.next().is_some() { start + "…" } else { start }
}

/// As NumPy writes it.
impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let order = match (self.bytes, self.is_big_endian) {
            (1, _) => '|',
            (_, true) => '>',
            (_, false) => '<',
        };
        let (letter, _) = LETTERS.iter().find(|(_, kind)| *kind == self.kind).ok_or(fmt::Error)?;
        write!(f, "{order}{letter}{}", self.bytes)
    }
}
