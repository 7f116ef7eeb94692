//! Scattering a function's results, and counting them into a histogram.

use super::consumer::{Consumer, Fold, Values};
use crate::broadcast::operand::Sink;
use crate::launch::{Pair, Slice};
use crate::number::Class;
use crate::scatter::binning::{Binning, Ruler};
use crate::scatter::table::{Accumulate, Storage, Table};
use crate::scatter::window::Window;
use crate::{Atomic, Integer, Number, SharedAtomic, Thread, arch, monoid, reduce};
use core::marker::PhantomData;

/// The memory of a `Table`, which covers the whole target.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TableMemory<V, C> {
    pub tags: Slice<SharedAtomic<u32>>,
    pub slots: Slice<SharedAtomic<V>>,
    pub target: Slice<Atomic<C>>,
    pub copies: u32,
}

impl<F: FnMut(V), V> Fold<V> for F {
    #[inline(always)]
    fn one(&mut self, value: V) {
        self(value);
    }
}

impl<V: Number, C: Number> TableMemory<V, C> {
    /// Merges into the target the key and the amount that `entry` gives for each value.
    ///
    /// # Safety
    /// As for [`Consumer::consume`].
    #[inline(always)]
    unsafe fn fill<X>(
        &self,
        values: &impl Values<X>,
        monoid: impl Accumulate<V, C>,
        entry: impl Fn(X, Window) -> (u32, V),
    ) {
        let thread = Thread::current(None);
        // SAFETY: the host bound the slices.
        let storage = unsafe {
            Storage { tags: self.tags.get(), slots: self.slots.get(), target: self.target.get() }
        };
        let window = Window { start: 0, len: self.target.len as u32 };
        let table = Table::new(thread, monoid, window, self.copies, &storage);
        table.clear();
        let put = &mut super::runs::inlined(
            #[inline(always)]
            |value| {
                let (key, amount) = entry(value, window);
                table.put(key, amount);
            },
        );
        // SAFETY: all the values are one line, over which the threads stride.
        unsafe { values.visit(0, thread.index() as u32, thread.grid_size() as u32, put) };
        arch::await_previous();
        table.flush();
    }
}

/// A reduction that atomic cells of `T` can do.
#[diagnostic::on_unimplemented(message = "a scatter takes `Sum`, `Min` or `Max`, not `{Self}`")]
pub trait Combine: 'static {
    fn monoid<T: Number>() -> impl Accumulate<T, T>;
}

macro_rules! combine {
    ($($name:ident = $monoid:expr;)*) => {$(
        impl Combine for reduce::$name {
            #[inline(always)]
            fn monoid<T: Number>() -> impl Accumulate<T, T> {
                $monoid
            }
        }
    )*};
}

combine! {
    Sum = monoid::Sum::<T>::negative_zero();
    Min = monoid::Extreme::<T>::new(false);
    Max = monoid::Extreme::<T>::new(true);
}

/// The consumer for `scatter = R`.
pub struct Scatter<R>(PhantomData<R>);

impl<I: Integer, T: Number, R: Combine> Consumer<Pair<Sink<I>, Pair<Sink<T>, ()>>> for Scatter<R> {
    type Written = ();
    type Value = (I, T);
    type Arguments = TableMemory<T, T>;
    type Settings = ();
    type State = ();
    type Output = ();
    const THREADS: (usize, usize) = {
        assert!(size_of::<T>() >= 4, "a scatter's values must have 32 or 64 bits: cast them");
        (1, 1024)
    };

    #[inline(always)]
    fn split((index, (value, ())): (I, (T, ()))) -> ((), (I, T)) {
        ((), (index, value))
    }

    #[inline(always)]
    unsafe fn consume(table: &TableMemory<T, T>, values: &impl Values<(I, T)>) {
        let entry = |(index, value): (I, T), Window { len, .. }| {
            let (unsigned, signed) = (index.cast::<u64>(), index.cast::<i64>());
            if unsigned >= len.into() {
                assert!(I::CLASS != Class::Signed, "index {signed} is out of range for size {len}");
                panic!("index {unsigned} is out of range for size {len}");
            }
            (unsigned as u32, value)
        };
        // SAFETY: the caller's promise.
        unsafe { table.fill(values, R::monoid::<T>(), entry) }
    }
}

/// The consumer for `histogram`.
pub enum Histogram {}

/// Its arguments.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Counting<Edge> {
    pub table: TableMemory<u32, u64>,
    pub ruler: Ruler,
    pub edges: Slice<Edge>,
}

impl<T: Number> Consumer<Pair<Sink<T>, ()>> for Histogram {
    type Written = ();
    type Value = T;
    type Arguments = Counting<T::Edge>;
    type Settings = ();
    type State = ();
    type Output = ();
    const THREADS: (usize, usize) = (1, 1024);

    #[inline(always)]
    fn split((sample, ()): (T, ())) -> ((), T) {
        ((), sample)
    }

    #[inline(always)]
    unsafe fn consume(counting: &Counting<T::Edge>, values: &impl Values<T>) {
        // SAFETY: the caller's promise.
        unsafe {
            let binning = Binning::<T> { ruler: counting.ruler, edges: counting.edges.get() };
            let entry = |sample, window| (binning.key(sample, window), 1);
            counting.table.fill(values, monoid::Sum::negative_zero(), entry);
        }
    }
}
