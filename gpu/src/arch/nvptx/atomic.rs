//! Atomics in PTX. Core's lose their ordering on this target.
//!
//! Instructions relied on: `ld`, `st`, `atom`, `red` and `fence`, each with its ordering, scope
//! and memory. A sequentially consistent operation is `fence.sc` and then an acquire (a relaxed
//! store), as the PTX memory model prescribes. There is no 8-bit `atom`, and the 16-bit CAS is
//! itself a loop, so those work on the 32-bit word around the cell.

use crate::arch::{Native, Place};
use crate::atomic::order::{Order, Reach};
use crate::atomic::{Ordering, Relaxed, Scope};
use crate::number::Class;
use crate::packed::Packed;
use crate::{Memory, Number, Scalar};
use core::arch::asm;
use core::marker::PhantomData;

/// Emits `$head.ordering.scope.memory$tail` for the `M`, `S` and `O` in scope. `{at}` in `$tail` is
/// the address. The list maps orderings to their qualifiers; the rest cannot occur.
macro_rules! emit {
    ($orders:tt $head:literal $tail:expr, $at:expr, $($operands:tt)*) => {{
        if const { matches!(O::ORDER, Order::SeqCst) } {
            fence::<S, O>();
        }
        // SAFETY: a `Place` is an aligned atomic word in memory `M`; allocations are whole words.
        unsafe {
            if M::SHARED {
                emit!(@scope $orders $head ".shared" $tail,
                    [at = in(reg32) $at.addr() as u32, $($operands)*])
            } else {
                emit!(@scope $orders $head ".global" $tail, [at = in(reg64) $at, $($operands)*])
            }
        }
    }};
    (@scope $orders:tt $head:literal $memory:literal $tail:expr, $operands:tt) => {
        match const { S::REACH as u8 } {
            BLOCK => emit!(@order $orders $head concat!(".cta", $memory, $tail), $operands),
            DEVICE => emit!(@order $orders $head concat!(".gpu", $memory, $tail), $operands),
            _ => emit!(@order $orders $head concat!(".sys", $memory, $tail), $operands),
        }
    };
    (@order [$($order:pat => $sem:literal),*] $head:literal $tail:expr, $operands:tt) => {
        $(if const { matches!(O::ORDER, $order) } {
            emit!(@asm concat!($head, $sem, $tail), $operands)
        } else)* {
            unreachable!()
        }
    };
    (@asm $text:expr, [$($operands:tt)*]) => {
        asm!($text, $($operands)*)
    };
}

const BLOCK: u8 = Reach::Block as u8;
const DEVICE: u8 = Reach::Device as u8;

macro_rules! ld {
    ($($rest:tt)*) => {
        emit!([Order::Relaxed => ".relaxed", Order::Acquire | Order::SeqCst => ".acquire"]
            $($rest)*)
    };
}

macro_rules! st {
    ($($rest:tt)*) => {
        emit!([Order::Relaxed | Order::SeqCst => ".relaxed", Order::Release => ".release"]
            $($rest)*)
    };
}

macro_rules! atom {
    ($($rest:tt)*) => {
        emit!([Order::Relaxed => ".relaxed", Order::Acquire | Order::SeqCst => ".acquire",
            Order::Release => ".release", Order::AcqRel => ".acq_rel"] $($rest)*)
    };
}

/// A 128-bit instruction, between the moves that join and split its registers.
macro_rules! wide {
    ($how:ident $head:literal $tail:literal, $at:expr, $first:expr, $second:expr) => {{
        needs_sm90();
        let (mut low, mut high) = ($first as u64, ($first >> 64) as u64);
        $how!($head concat!($tail, " mov.b128 {{{low}, {high}}}, a; }} // {b0} {b1}"), $at,
            low = inout(reg64) low, high = inout(reg64) high,
            b0 = in(reg64) $second as u64, b1 = in(reg64) ($second >> 64) as u64);
        u128::from(low) | u128::from(high) << 64
    }};
}

#[inline(always)]
#[track_caller]
fn needs_sm90() {
    if !cfg!(warpwise_sm90) {
        panic!(
            "128-bit atomics need a GPU of compute capability 9.0 (sm_90) or later, with a driver of CUDA 12.4 or later"
        );
    }
}

#[inline(always)]
pub fn fence<S: Scope, O: Ordering>() {
    // SAFETY: a fence touches no memory.
    unsafe {
        match (O::ORDER, S::REACH) {
            (Order::SeqCst, Reach::Block) => asm!("fence.sc.cta;"),
            (Order::SeqCst, Reach::Device) => asm!("fence.sc.gpu;"),
            (Order::SeqCst, Reach::System) => asm!("fence.sc.sys;"),
            (_, Reach::Block) => asm!("fence.acq_rel.cta;"),
            (_, Reach::Device) => asm!("fence.acq_rel.gpu;"),
            (_, Reach::System) => asm!("fence.acq_rel.sys;"),
        }
    }
}

impl<'a, T, M: Memory, S: Scope, O: Ordering> Place<'a, T, M, S, O> {
    /// The 32-bit word around a smaller cell, the cell's shift in it, and its mask there.
    #[inline(always)]
    fn word(&self) -> (Place<'a, u32, M, S, O>, u32, u32) {
        let address = self.address.map_addr(|address| address & !3).cast();
        let shift = (self.address.addr() as u32 & 3) * 8;
        let mask = if size_of::<T>() == 1 { 0xff } else { 0xffff };
        (Place { address, mode: PhantomData }, shift, mask << shift)
    }

    #[inline(always)]
    #[track_caller]
    pub fn load(&self) -> u128 {
        macro_rules! load {
            ($type:literal, $class:ident, $t:ty) => {{
                let value: $t;
                ld!("ld" concat!($type, " {v}, [{at}];"), self.address, v = out($class) value);
                value.into()
            }};
        }
        match const { size_of::<T>() } {
            1 => load!(".u8", reg32, u32),
            2 => load!(".b16", reg16, u16),
            4 => load!(".b32", reg32, u32),
            8 => load!(".b64", reg64, u64),
            _ => wide!(ld "{{ .reg .b128 a; ld" ".b128 a, [{at}];", self.address, 0_u128, 0_u128),
        }
    }

    #[inline(always)]
    #[track_caller]
    pub fn store(&self, bits: u128) {
        macro_rules! store {
            ($type:literal, $class:ident, $t:ty) => {
                st!("st" concat!($type, " [{at}], {v};"), self.address, v = in($class) bits as $t)
            };
        }
        match const { size_of::<T>() } {
            1 => store!(".u8", reg32, u32),
            2 => store!(".b16", reg16, u16),
            4 => store!(".b32", reg32, u32),
            8 => store!(".b64", reg64, u64),
            _ => {
                _ = wide!(st "{{ .reg .b128 a; mov.b128 a, {{{low}, {high}}}; st"
                    ".b128 [{at}], a;", self.address, bits, 0_u128);
            }
        }
    }

    #[inline(always)]
    #[track_caller]
    pub fn swap(&self, bits: u128) -> u128 {
        macro_rules! swap {
            ($type:literal, $class:ident, $t:ty) => {{
                let old: $t;
                atom!("atom" concat!(".exch", $type, " {old}, [{at}], {v};"), self.address,
                    old = out($class) old, v = in($class) bits as $t);
                old.into()
            }};
        }
        match const { size_of::<T>() } {
            1 | 2 => self.update::<true>(false, |_| bits),
            4 => swap!(".b32", reg32, u32),
            8 => swap!(".b64", reg64, u64),
            _ => wide!(atom "{{ .reg .b128 a; mov.b128 a, {{{low}, {high}}}; atom"
                ".exch.b128 a, [{at}], a;", self.address, bits, 0_u128),
        }
    }

    #[inline(always)]
    #[track_caller]
    pub fn compare_exchange(&self, current: u128, new: u128) -> u128 {
        if const { size_of::<T>() == 1 } {
            let lazy = O::ORDER == Order::Relaxed;
            self.update::<true>(lazy, |old| if old == current { new } else { old })
        } else {
            self.cas(current, new)
        }
    }

    #[inline(always)]
    #[track_caller]
    fn cas(&self, current: u128, new: u128) -> u128 {
        macro_rules! cas {
            ($type:literal, $class:ident, $t:ty) => {{
                let old: $t;
                atom!("atom" concat!(".cas", $type, " {old}, [{at}], {c}, {n};"), self.address,
                    old = out($class) old, c = in($class) current as $t, n = in($class) new as $t);
                old.into()
            }};
        }
        match const { size_of::<T>() } {
            2 => cas!(".b16", reg16, u16),
            4 => cas!(".b32", reg32, u32),
            8 => cas!(".b64", reg64, u64),
            _ => wide!(atom
                "{{ .reg .b128 a, b; mov.b128 a, {{{low}, {high}}}; mov.b128 b, {{{b0}, {b1}}}; atom"
                ".cas.b128 a, [{at}], a, b;", self.address, current, new),
        }
    }

    /// A CAS loop. If `lazy`, it writes nothing when `f` changes nothing.
    #[inline(always)]
    #[track_caller]
    pub fn update<const FETCH: bool>(&self, lazy: bool, mut f: impl FnMut(u128) -> u128) -> u128 {
        if const { size_of::<T>() >= 4 } {
            return self.update_word(lazy, f);
        }
        let (word, shift, mask) = self.word();
        let cell = |word: u128| u128::from((word as u32 & mask) >> shift);
        cell(
            word.update_word(lazy, |old| {
                (old as u32 & !mask | (f(cell(old)) as u32) << shift).into()
            }),
        )
    }

    #[inline(always)]
    #[track_caller]
    fn update_word(&self, lazy: bool, mut f: impl FnMut(u128) -> u128) -> u128 {
        // LLVM would carry all 128 bits round the loop to compare them.
        let same = |a: u128, b: u128| (a ^ b) << (128 - 8 * size_of::<T>()) == 0;
        let mut old = Place::<T, M, S, Relaxed> { address: self.address, mode: PhantomData }.load();
        loop {
            let new = f(old);
            if lazy && same(new, old) {
                return old;
            }
            match self.cas(old, new) {
                seen if same(seen, old) => return old,
                seen => old = seen,
            }
        }
    }
}

impl<T: Scalar, M: Memory, S: Scope, O: Ordering> Place<'_, T, M, S, O> {
    /// Applies `op` with one instruction, if there is one. Returns the old bits if `FETCH`.
    #[inline(always)]
    pub fn native<const FETCH: bool>(&self, op: Native, bits: u128) -> Option<u128> {
        if const { size_of::<T>() >= 4 || T::CLASS.is_float() } {
            return self.instruction::<FETCH>(op, bits);
        }
        // The other bytes of the word get the operation's identity.
        let (word, shift, mask) = self.word();
        let operand = match op {
            Native::And => (bits as u32) << shift | !mask,
            Native::Or | Native::Xor => (bits as u32) << shift,
            // A carry out of the word's top cell falls off the end.
            Native::Add if mask >> 31 == 1 => (bits as u32) << shift,
            _ => return None,
        };
        let old = word.instruction::<FETCH>(op, operand.into())?;
        Some(((old as u32 & mask) >> shift).into())
    }

    #[inline(always)]
    fn instruction<const FETCH: bool>(&self, op: Native, bits: u128) -> Option<u128> {
        macro_rules! table {
            ($($op:ident, $class:pat, $t:ty, $reg:ident => $text:literal $(if $cfg:ident)?;)*) => {
                $(if const {
                    matches!(T::CLASS, $class) && size_of::<T>() == size_of::<$t>()
                        $(&& cfg!($cfg))?
                } && op == Native::$op {
                    let mut old: $t = 0;
                    // `red` returns nothing, so it cannot acquire.
                    if const { FETCH || !matches!(O::ORDER, Order::Relaxed | Order::Release) } {
                        atom!("atom" concat!($text, " {old}, [{at}], {v};"), self.address,
                            old = out($reg) old, v = in($reg) bits as $t);
                    } else {
                        st!("red" concat!($text, " [{at}], {v};"), self.address,
                            v = in($reg) bits as $t);
                    }
                    return Some(old.into());
                })*
            };
        }
        table! {
            Add, Class::Signed | Class::Unsigned, u32, reg32 => ".add.u32";
            Add, Class::Signed | Class::Unsigned, u64, reg64 => ".add.u64";
            Add, Class::F16, u16, reg16 => ".add.noftz.f16";
            Add, Class::Bf16, u16, reg16 => ".add.noftz.bf16" if warpwise_sm90;
            Add, Class::F32, u32, reg32 => ".add.f32";
            Add, Class::F64, u64, reg64 => ".add.f64";
            Min, Class::Signed, u32, reg32 => ".min.s32";
            Min, Class::Signed, u64, reg64 => ".min.s64";
            Min, Class::Unsigned, u32, reg32 => ".min.u32";
            Min, Class::Unsigned, u64, reg64 => ".min.u64";
            Max, Class::Signed, u32, reg32 => ".max.s32";
            Max, Class::Signed, u64, reg64 => ".max.s64";
            Max, Class::Unsigned, u32, reg32 => ".max.u32";
            Max, Class::Unsigned, u64, reg64 => ".max.u64";
            And, Class::Signed | Class::Unsigned, u32, reg32 => ".and.b32";
            And, Class::Signed | Class::Unsigned, u64, reg64 => ".and.b64";
            Or, Class::Signed | Class::Unsigned, u32, reg32 => ".or.b32";
            Or, Class::Signed | Class::Unsigned, u64, reg64 => ".or.b64";
            Xor, Class::Signed | Class::Unsigned, u32, reg32 => ".xor.b32";
            Xor, Class::Signed | Class::Unsigned, u64, reg64 => ".xor.b64";
            Inc, Class::Unsigned, u32, reg32 => ".inc.u32";
            Dec, Class::Unsigned, u32, reg32 => ".dec.u32";
        }
        None
    }
}

/// Adds `values` with Hopper's vector `red`, or returns false and does nothing.
///
/// # Safety
/// `cells` points to `N` atomic cells in global memory.
#[inline(always)]
pub unsafe fn add_run<T: Number, const N: usize>(cells: *mut T, values: [T; N]) -> bool {
    // The largest access that divides the run.
    let bytes = const { 1 << (N * size_of::<T>() + 16).trailing_zeros() }.min(16);
    let usable = matches!(T::CLASS, Class::F16 | Class::Bf16 | Class::F32) && bytes >= 8;
    if !cfg!(warpwise_sm90) || !usable || !cells.addr().is_multiple_of(bytes) {
        return false;
    }
    let lanes = bytes / size_of::<T>();
    for run in 0..N / lanes {
        let mut packed = Packed::default();
        (0..lanes).for_each(|lane| packed.put(lane, values[run * lanes + lane]));
        let ([a, b, c, d], at) = (packed.0, cells.wrapping_add(run * lanes));
        macro_rules! red {
            ($op:literal, $type:literal) => {
                if bytes == 8 {
                    asm!(concat!("red.relaxed.gpu.global", $op, ".v2", $type, " [{}], {{{}, {}}};"),
                        in(reg64) at, in(reg32) a, in(reg32) b)
                } else {
                    asm!(concat!("red.relaxed.gpu.global", $op, ".v4", $type,
                        " [{}], {{{}, {}, {}, {}}};"),
                        in(reg64) at, in(reg32) a, in(reg32) b, in(reg32) c, in(reg32) d)
                }
            };
        }
        // SAFETY: the run is aligned, and inside the caller's cells.
        unsafe {
            match T::CLASS {
                Class::F16 => red!(".add.noftz", ".f16x2"),
                Class::Bf16 => red!(".add.noftz", ".bf16x2"),
                _ => red!(".add", ".f32"),
            }
        }
    }
    true
}
