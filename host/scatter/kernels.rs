//! The kernels of a scatter behind one trait, each with the arguments that are its own.

use super::plan::Sizes;
use crate::{Array, Grid, Integer, Launch, Number, Result, View, ViewMut};
use warpwise_gpu::__private::Listed;
use warpwise_gpu::kernels::scatter::{
    Addend, Bounds, Fixed, Indexing, Plan, add, add_digits, count, extreme, find_scales,
    first_scale, round_sums,
};

/// Names a set of bounds. `Listed<kernel, n>` holds for the types that the kernel's type parameter
/// `n` is built for.
macro_rules! bounds {
    ($(#[$doc:meta])* $name:ident: $($bounds:tt)*) => {
        $(#[$doc])*
        pub trait $name: $($bounds)* {}
        impl<T: $($bounds)*> $name for T {}
    };
}

bounds! {
    /// A way to read indices.
    IndexType: Indexing + Listed<add, 0> + Listed<extreme, 0> + Listed<count, 0>
        + Listed<find_scales, 0> + Listed<add_digits, 0>
}
bounds!(AddType: Addend + Listed<add, 1>);
bounds!(ExtremeType: Number + Listed<extreme, 1>);
bounds! {
    /// The bits of a float in a reproducible sum.
    FloatBits: Integer + Listed<first_scale, 0> + Listed<find_scales, 1> + Listed<add_digits, 1>
        + Listed<round_sums, 0>
}

pub trait Scatter {
    const SIZES: Sizes;

    fn launch<K: IndexType>(&mut self, common: Common<K>) -> Result<()>;
}

/// The arguments that every [`Scatter`] takes.
pub struct Common<'a, K: Indexing> {
    pub grid: Grid,
    pub plan: Plan,
    pub tallies: &'a Array<u32>,
    pub tags: usize,
    pub slots: usize,
    pub bounds: Bounds,
    pub words: View<'a, K::Word>,
    pub bad_index: &'a mut Array<u32>,
}

pub struct Count<'a> {
    pub target: &'a mut Array<u64>,
}

impl Scatter for Count<'_> {
    const SIZES: Sizes = Sizes::of::<(), u32, u64>();

    fn launch<K: IndexType>(&mut self, common: Common<K>) -> Result<()> {
        let Common { grid, plan, tallies, tags, slots, bounds, words, bad_index } = common;
        let target = &mut *self.target;
        let arguments = (plan, tallies, tags, slots, target, bounds, words, bad_index);
        Launch::<(K,)>::launch(count, grid, arguments)
    }
}

pub struct Add<'a, T: Addend> {
    pub target: ViewMut<'a, T::Total>,
    pub values: View<'a, T>,
}

impl<T: AddType> Scatter for Add<'_, T> {
    const SIZES: Sizes = Sizes::of::<T, T::Total, T::Total>();

    fn launch<K: IndexType>(&mut self, common: Common<K>) -> Result<()> {
        let Common { grid, plan, tallies, tags, slots, bounds, words, bad_index } = common;
        let target = &mut self.target;
        let arguments =
            (plan, tallies, tags, slots, target, bounds, words, bad_index, &self.values);
        Launch::<(K, T)>::launch(add, grid, arguments)
    }
}

pub struct Extreme<'a, T> {
    pub target: ViewMut<'a, T>,
    pub values: View<'a, T>,
    pub largest: bool,
}

impl<T: ExtremeType> Scatter for Extreme<'_, T> {
    const SIZES: Sizes = Sizes::of::<T, T, T>();

    fn launch<K: IndexType>(&mut self, common: Common<K>) -> Result<()> {
        let Common { grid, plan, tallies, tags, slots, bounds, words, bad_index } = common;
        let target = &mut self.target;
        let arguments = (
            plan,
            tallies,
            tags,
            slots,
            target,
            bounds,
            words,
            bad_index,
            &self.values,
            self.largest,
        );
        Launch::<(K, T)>::launch(extreme, grid, arguments)
    }
}

pub struct FindScales<'a, B> {
    pub target: &'a mut Array<u32>,
    pub values: &'a View<'a, B>,
    pub fixed: Fixed,
}

impl<B: FloatBits> Scatter for FindScales<'_, B> {
    const SIZES: Sizes = Sizes::of::<B, u32, u32>();

    fn launch<K: IndexType>(&mut self, common: Common<K>) -> Result<()> {
        let Common { grid, plan, tallies, tags, slots, bounds, words, bad_index } = common;
        let target = &mut *self.target;
        let arguments =
            (plan, tallies, tags, slots, target, bounds, words, bad_index, self.values, self.fixed);
        Launch::<(K, B)>::launch(find_scales, grid, arguments)
    }
}

pub struct AddDigits<'a, B> {
    pub target: ViewMut<'a, i64>,
    pub values: &'a View<'a, B>,
    pub fixed: Fixed,
    pub scales: &'a Array<u32>,
    pub limb: u32,
}

impl<B: FloatBits> Scatter for AddDigits<'_, B> {
    // It touches each cell's scale as well as its limb.
    const SIZES: Sizes =
        Sizes { cell: size_of::<i64>() + size_of::<u32>(), ..Sizes::of::<B, i64, i64>() };

    fn launch<K: IndexType>(&mut self, common: Common<K>) -> Result<()> {
        let Common { grid, plan, tallies, tags, slots, bounds, words, bad_index } = common;
        let target = &mut self.target;
        let arguments = (
            plan,
            tallies,
            tags,
            slots,
            target,
            bounds,
            words,
            bad_index,
            self.values,
            self.fixed,
            self.scales,
            self.limb,
        );
        Launch::<(K, B)>::launch(add_digits, grid, arguments)
    }
}
