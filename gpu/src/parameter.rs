//! What the host's build and the GPU's must agree on about each parameter of a kernel.
//!
//! The two compile the same source, but features and other `cfg`s can give one name two meanings.
//! So the PTX carries a [`ParameterLayout`] for each parameter, and the host compares them with its own.

use crate::arch::Numbers;
use crate::broadcast::operand::{Coordinates, Sink, Source};
use crate::launch::{Item, Slice, Value};
use core::fmt;

/// How a parameter reaches memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Value,
    Slice,
    GlobalCells,
    SharedCells,
}

/// A parameter, or a result of a broadcast.
pub struct Parameter {
    pub name: &'static str,
    role: Role,
    size: usize,
    align: usize,
    pub numbers: Numbers,
}

impl Parameter {
    pub const fn of<T>(name: &'static str, role: Role) -> Self {
        let (size, align) = (size_of::<T>(), align_of::<T>());
        Self { name, role, size, align, numbers: Numbers::of::<T>() }
    }

    pub const fn of_argument<A: Described>(name: &'static str) -> Self {
        Self::of::<A::Element>(name, A::ROLE)
    }

    /// Pass it `self.numbers.get()`, which is a `const fn` only in the GPU's build.
    pub const fn layout(&self, numbers: u64) -> ParameterLayout {
        let (size, align) = (self.size as u64, self.align.ilog2() as u64);
        ParameterLayout(size << 32 | align << 24 | (self.role as u64) << 16 | numbers)
    }
}

/// An argument as a kernel receives it.
pub trait Described {
    type Element;
    const ROLE: Role = Role::Value;
}

impl<T> Described for Value<T> {
    type Element = T;
}

impl<T> Described for Source<T> {
    type Element = T;
}

impl<T> Described for Sink<T> {
    type Element = T;
}

impl<const N: usize> Described for Coordinates<N> {
    type Element = [usize; N];
}

impl<X: Item> Described for Slice<X> {
    type Element = X::Element;
    const ROLE: Role = X::ROLE;
}

/// From the high bits down: an element's size (32 bits), log₂ of its alignment (8), the [`Role`]
/// (8), and a bit for each of `NUMBERS` that its type's name has (16).
#[derive(Clone, Copy)]
pub struct ParameterLayout(pub u64);

impl ParameterLayout {
    fn numbers(self) -> u16 {
        self.0 as u16
    }

    /// Names alone need not match: a crate may have one vector type for each target.
    pub fn agrees_with(self, other: Self) -> bool {
        let (mine, theirs) = (self.numbers(), other.numbers());
        self.0 >> 16 == other.0 >> 16 && (mine == theirs || mine == 0 || theirs == 0)
    }
}

impl fmt::Display for ParameterLayout {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let roles = ["a value", "a slice", "global cells", "shared memory"];
        f.write_str(roles[(self.0 >> 16) as usize % roles.len()])?;
        let mut joint = "of";
        for (_, name) in (0..).zip(NUMBERS).filter(|(bit, _)| self.numbers() >> bit & 1 == 1) {
            write!(f, " {} {name}", core::mem::replace(&mut joint, "and"))?;
        }
        write!(f, " (size {}, alignment {})", self.0 >> 32, 1_u64 << ((self.0 >> 24) % 64))
    }
}

const NUMBERS: [&str; 16] = [
    "bool", "char", "i8", "i16", "i32", "i64", "i128", "u8", "u16", "u32", "u64", "u128", "f16",
    "bf16", "f32", "f64",
];

/// A bit for each of [`NUMBERS`] that ends a path in `type_name`.
pub(crate) const fn numbers_in(type_name: &str) -> u64 {
    let (mut rest, mut numbers) = (type_name.as_bytes(), 0);
    while !rest.is_empty() {
        let mut len = 0;
        while len < rest.len() && (rest[len].is_ascii_alphanumeric() || rest[len] == b'_') {
            len += 1;
        }
        let (word, after) = rest.split_at(len);
        let word: &[u8] = match word {
            b"isize" => b"i64",
            b"usize" => b"u64",
            _ => word,
        };
        let mut bit = 0;
        while bit < NUMBERS.len() && len <= 5 && !matches!(after, [b':', ..]) {
            numbers |= (are_equal(word, NUMBERS[bit].as_bytes()) as u64) << bit;
            bit += 1;
        }
        rest = if let [_, next @ ..] = after { next } else { after };
    }
    numbers
}

const fn are_equal(a: &[u8], b: &[u8]) -> bool {
    match (a, b) {
        ([x, a @ ..], [y, b @ ..]) => *x == *y && are_equal(a, b),
        _ => a.is_empty() && b.is_empty(),
    }
}

#[cfg(test)]
mod tests {
    use super::{Parameter, Role};

    fn agree<A, B>() -> bool {
        let layout = |it: Parameter| it.layout(it.numbers.get());
        let [a, b] = [Parameter::of::<A>("", Role::Slice), Parameter::of::<B>("", Role::Slice)];
        layout(a).agrees_with(layout(b))
    }

    mod f64 {
        pub struct Two(#[allow(dead_code)] [f32; 2]);
    }

    #[test]
    fn types_differ_by_size_alignment_or_kind_of_number() {
        assert!(!agree::<f32, core::primitive::f64>() && !agree::<[u32; 2], u64>());
        assert!(!agree::<f32, u32>() && !agree::<[i8; 3], [u8; 3]>());
        assert!(!agree::<half::f16, half::bf16>());
        assert!(agree::<usize, u64>() && agree::<[f32; 2], f64::Two>());
    }
}
