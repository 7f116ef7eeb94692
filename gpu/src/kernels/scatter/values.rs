//! The value of each element.

use super::tile::Tile;
use crate::prelude::*;
use crate::scatter::window::Window;
use core::marker::PhantomData;

pub trait Values {
    /// What is prefetched for an element, one iteration ahead, and its size.
    type Raw: Copy;
    const BYTES: usize = size_of::<Self::Raw>();
    type Value: Number;

    fn load<const N: usize>(&self, tile: Tile<N>) -> [Self::Raw; N];
    fn resolve(&self, raw: Self::Raw, key: u32, window: Window) -> Self::Value;
}

/// A number that scatters add up, and the type that they do it in.
pub trait Addend: Number {
    type Total: Number;
}

macro_rules! addends {
    ($($t:ty => $total:ty),*) => {$(
        impl Addend for $t {
            type Total = $total;
        }
    )*};
}

addends!(u32 => u32, u64 => u64, f16 => f32, bf16 => f32, f32 => f32, f64 => f64);

/// An array's elements, as `U`.
pub struct Converted<'a, T, U>(&'a [T], PhantomData<U>);

impl<'a, T, U> Converted<'a, T, U> {
    #[inline(always)]
    pub fn new(values: &'a [T]) -> Self {
        Self(values, PhantomData)
    }
}

impl<T: Scalar, U: Number> Values for Converted<'_, T, U> {
    type Raw = T;
    type Value = U;

    #[inline(always)]
    fn load<const N: usize>(&self, tile: Tile<N>) -> [T; N] {
        tile.load(self.0)
    }

    #[inline(always)]
    fn resolve(&self, raw: T, _: u32, _: Window) -> U {
        raw.cast()
    }
}

/// The value 1 for every element, to count them.
pub struct Ones;

impl Values for Ones {
    type Raw = ();
    type Value = u32;

    #[inline(always)]
    fn load<const N: usize>(&self, _: Tile<N>) -> [(); N] {
        [(); N]
    }

    #[inline(always)]
    fn resolve(&self, (): (), _: u32, _: Window) -> u32 {
        1
    }
}
