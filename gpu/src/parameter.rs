//! What the host's build and the GPU's must agree on about each parameter of a kernel.
//!
//! The two compile the same source, but features and other `cfg`s can give one name two meanings.
//! So the PTX carries a [`ParameterLayout`] for each parameter, and the host compares them with its own.

use crate::arch::Numbers;
use crate::broadcast::operand::{Coordinates, Sink, Source};
use crate::launch::{Item, Pair, Slice, Value};
use crate::shaped::fields::{FieldList, Grouped};
use crate::shaped::fixed::{Fixed, Lengths};
use crate::shaped::tensor::Strided;
use crate::shaped::window::Windows;
use crate::{Tensor, Window};
use core::fmt;

/// How a parameter reaches memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Value,
    Slice,
    GlobalCells,
    SharedCells,
}

impl Role {
    pub const fn is_shared(self) -> bool {
        matches!(self, Self::SharedCells)
    }
}

/// A parameter, or a result of a broadcast.
pub struct Parameter {
    pub name: &'static str,
    role: Role,
    size: usize,
    align: usize,
    /// As [`Described::SHAPE`].
    shape: u64,
    pub numbers: Numbers,
}

impl Parameter {
    const fn of<T>(name: &'static str, role: Role, shape: u64) -> Self {
        let (size, align) = (size_of::<T>(), align_of::<T>());
        Self { name, role, size, align, shape, numbers: Numbers::of::<T>() }
    }

    pub const fn of_argument<A: Described>(name: &'static str) -> Self {
        Self::of::<A::Element>(name, A::ROLE, A::SHAPE)
    }

    /// A block's shape, where constants of the user's give it.
    pub const fn of_block(threads: &[usize]) -> Self {
        Self::of::<usize>("threads", Role::Value, digest(1, threads))
    }

    /// Pass it `self.numbers.get()`, which is a `const fn` only in the GPU's build.
    pub const fn layout(&self, numbers: u64) -> ParameterLayout {
        let (size, align) = (self.size as u64, self.align.ilog2() as u64);
        let element = size << 32 | align << 24 | (self.role as u64) << 16 | numbers;
        ParameterLayout((self.shape as u128) << 64 | element as u128)
    }
}

/// A hash of `words`, which goes on from `state`.
const fn digest(mut state: u64, mut words: &[usize]) -> u64 {
    while let [word, rest @ ..] = words {
        state = (state.rotate_left(29) ^ *word as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        words = rest;
    }
    state
}

/// An argument as a kernel receives it.
pub trait Described {
    /// The parameter's type as the function declares it, for compile errors.
    type Declared;
    type Element;
    const ROLE: Role = Role::Value;
    /// A hash of what else the two builds must agree on, such as a rank. It is 0 if there is nothing.
    const SHAPE: u64 = 0;
}

impl<T> Described for Value<T> {
    type Declared = T;
    type Element = T;
}

impl<T> Described for Source<T> {
    type Declared = T;
    type Element = T;
}

impl<T> Described for Sink<T> {
    type Declared = T;
    type Element = T;
}

impl<const N: usize> Described for Coordinates<N> {
    type Declared = crate::Position<N>;
    type Element = [usize; N];
}

impl<X: Item + 'static> Described for Slice<X> {
    type Declared = &'static [X];
    type Element = X::Element;
    const ROLE: Role = X::ROLE;
}

impl<X: Item + 'static, L: Lengths> Described for Fixed<X, L> {
    type Declared = &'static L::Of<X>;
    type Element = L::Of<X::Element>;
    const ROLE: Role = X::ROLE;
}

impl<X: Item + 'static, const N: usize> Described for Strided<X, N> {
    type Declared = &'static Tensor<X, N>;
    type Element = X::Element;
    const ROLE: Role = X::ROLE;
    const SHAPE: u64 = digest(2, &[N]);
}

impl<T: 'static, const A: usize, const B: usize, const C: usize> Described for Windows<T, A, B, C> {
    type Declared = &'static Window<T, A, B, C>;
    type Element = T;
    const ROLE: Role = Role::Slice;
    const SHAPE: u64 = digest(3, Self::SIZE);
}

impl<S: FieldList<List: Described>> Described for Grouped<S> {
    type Declared = &'static S;
    type Element = <S::List as Described>::Element;
    const SHAPE: u64 = S::List::SHAPE;
}

/// The fields of a struct. Each one's layout goes into the hash.
impl<A: Described, B: Described> Described for Pair<A, B> {
    type Declared = ();
    type Element = (A::Element, B::Element);
    const SHAPE: u64 = {
        let (size, align) = (size_of::<A::Element>(), align_of::<A::Element>());
        digest(B::SHAPE, &[size_of::<A>(), size, align, A::ROLE as usize, A::SHAPE as usize])
    };
}

impl Described for () {
    type Declared = ();
    type Element = ();
    const SHAPE: u64 = 4;
}

/// From the high bits down: [`Described::SHAPE`] (64 bits), an element's size (32), log₂ of its
/// alignment (8), the [`Role`] (8), and a bit for each of `NUMBERS` that its type's name has (16).
#[derive(Clone, Copy)]
pub struct ParameterLayout(pub u128);

impl ParameterLayout {
    fn numbers(self) -> u16 {
        self.0 as u16
    }

    /// Whether the two have the same rank, window size, fields or block shape.
    pub fn has_shape_of(self, other: Self) -> bool {
        self.0 >> 64 == other.0 >> 64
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
        let (size, align) = ((self.0 >> 32) as u32, 1_u64 << ((self.0 >> 24) % 64));
        write!(f, " (size {size}, alignment {align})")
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
    use super::{Described, Pair, Parameter, Role, Slice, Strided, Windows};

    fn agree<A, B>() -> bool {
        let layout = |it: Parameter| it.layout(it.numbers.get());
        let [a, b] =
            [Parameter::of::<A>("", Role::Slice, 0), Parameter::of::<B>("", Role::Slice, 0)];
        layout(a).agrees_with(layout(b))
    }

    #[test]
    fn shaped_parameters_differ_by_rank_size_or_field() {
        fn agree<A: Described, B: Described>() -> bool {
            let layout = |it: Parameter| it.layout(it.numbers.get());
            layout(Parameter::of_argument::<A>(""))
                .agrees_with(layout(Parameter::of_argument::<B>("")))
        }
        type Two<A, B> = Pair<Slice<A>, Pair<Slice<B>, ()>>;
        assert!(
            agree::<Strided<u8, 2>, Strided<u8, 2>>() && agree::<Two<u8, u64>, Two<u8, usize>>()
        );
        assert!(
            !agree::<Strided<u8, 2>, Strided<u8, 3>>() && !agree::<Strided<u8, 1>, Slice<u8>>()
        );
        assert!(!agree::<Windows<u8, 3, 5, 0>, Windows<u8, 5, 3, 0>>());
        assert!(!agree::<Two<u8, u64>, Two<u64, u8>>());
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
