//! Every atomic type, operation, scope and ordering, for `tests/ptx` to read. Nothing runs these.
//!
//! Each operation is a function of its own, and a kernel calls them in the order listed.
#![no_std]
#![allow(missing_docs)]

use warpwise_gpu::atomic::scope::{Block, Device, System};
use warpwise_gpu::atomic::*;
use warpwise_gpu::{Cell, Element, Global, Memory, Number, Shared, bf16, f16, kernel};

pub trait Marker {
    const IT: Self;
}

macro_rules! markers {
    ($($name:ident)*) => {$(impl Marker for $name { const IT: Self = $name; })*};
}

markers!(Block Device System Relaxed Acquire Release AcqRel SeqCst);

macro_rules! matrix {
    ($name:ident, $bound:ident $types:tt, $order:ident $orders:tt, $cell:ident, $v:ident: $($op:expr;)*) => {
        pub mod $name {
            use super::*;

            #[inline(always)]
            fn all<T: $bound, M: Memory, S: Scope + Marker, O: $order + Marker>(
                cell: &Atomic<T, M>,
                value: T,
                out: &Cell<T>,
            ) {
                $({
                    #[inline(never)]
                    #[allow(unused_variables)]
                    fn one<T: $bound, M: Memory, S: Scope, O: $order>($cell: &Atomic<T, M, S, O>, $v: T) -> T {
                        $op
                    }
                    out.set(one(cell.scope(S::IT).order(O::IT), value));
                })*
            }

            #[kernel(T = $types, S = [Block, Device, System], O = $orders)]
            pub fn $name<T: $bound, S: Scope + Marker, O: $order + Marker>(
                value: T,
                cells: &[Atomic<T, Global>],
                out: &[Cell<T>],
                shared: &[Atomic<T, Shared>; 1],
            ) {
                if let ([cell], [out]) = (cells, out) {
                    all::<T, _, S, O>(cell, value, out);
                    if core::any::TypeId::of::<S>() == core::any::TypeId::of::<Block>() {
                        all::<T, _, Block, O>(&shared[0], value, out);
                    }
                }
            }
        }
    };
}

/// Both forms of each operation, in every ordering.
macro_rules! pairs {
    ($name:ident, $bound:ident $types:tt: $($plain:ident $fetch:ident,)*) => {
        matrix! { $name, $bound $types, Ordering [Relaxed, Acquire, Release, AcqRel, SeqCst], cell, v:
            $({ cell.$plain(v); v }; cell.$fetch(v);)*
        }
    };
}

pairs! { arithmetic, Number [i8, i16, i32, i64, u8, u16, u32, u64, usize, f16, bf16, f32, f64]:
    add fetch_add, sub fetch_sub, mul fetch_mul, min fetch_min, max fetch_max,
    minimum fetch_minimum, maximum fetch_maximum,
}

pairs! { bitwise, Bitwise [bool, i8, i16, i32, i64, u8, u16, u32, u64, usize]:
    and fetch_and, or fetch_or, xor fetch_xor,
}

pairs! { counting, Unsigned [u8, u16, u32, u64, usize]:
    wrapping_inc fetch_wrapping_inc, wrapping_dec fetch_wrapping_dec,
}

macro_rules! for_every_type {
    ($name:ident, $($rest:tt)*) => {
        matrix! { $name,
            Element [bool, i8, i16, i32, i64, u8, u16, u32, u64, usize, f16, bf16, f32, f64, u128],
            $($rest)*
        }
    };
}

for_every_type! { exchange, Ordering [Relaxed, Acquire, Release, AcqRel, SeqCst], cell, v:
    cell.swap(v);
    cell.compare_exchange(T::zeroed(), v).unwrap_or_else(|old| old);
    cell.update(|_| v);
}

for_every_type! { load, LoadOrdering [Relaxed, Acquire, SeqCst], cell, v: cell.load(); }

for_every_type! { store, StoreOrdering [Relaxed, Release, SeqCst], cell, v: { cell.store(v); v }; }

#[kernel(S = [Block, Device, System], O = [Acquire, Release, AcqRel, SeqCst])]
pub fn barrier<S: Scope + Marker, O: FenceOrdering + Marker>() {
    fence(S::IT, O::IT);
}

#[kernel(T = [f16, bf16, f32])]
pub fn run<T: Number>(value: T, cells: &[Atomic<T>]) {
    add_run(cells, [value; 8]);
}
