//! Every type and operation under contention, in both memories, against a sequential reference.

use crate::support::*;
use std::collections::{HashMap, HashSet};
use std::fmt::Debug;
use test_kernels::Best;
use test_kernels::atomics::*;
use warpwise::gpu::bytemuck::bytes_of;
use warpwise::prelude::*;
use warpwise::{Element, Result, bf16, f16};

type Launcher<T> = fn(Grid, (u32, bool, &Array<T>, &mut Array<T>, &mut Array<T>)) -> Result<()>;

/// An operation on the host, and how to draw operands for which its order does not matter.
type Operation<T> = (fn(T, T) -> T, fn(&mut fastrand::Rng) -> T);

/// Whether the operations can be put in a line from `initial` to `last`, each taking the value
/// that the one before it left.
fn is_history<T: Element>(initial: T, last: T, steps: &[(T, T)]) -> bool {
    let key = |value: &T| bytes_of(value).to_vec();
    let (mut balance, mut next) = (HashMap::<_, i32>::new(), HashMap::<_, Vec<_>>::new());
    for (old, new) in steps.iter().chain([&(last, initial)]) {
        *balance.entry(key(old)).or_default() -= 1;
        *balance.entry(key(new)).or_default() += 1;
        next.entry(key(old)).or_default().push(key(new));
    }
    // An Euler circuit: each value is left as often as it is reached, and all are connected.
    let (mut reached, mut queue) = (HashSet::new(), vec![key(&initial)]);
    while let Some(value) = queue.pop() {
        queue.extend(next.remove(&value).unwrap_or_default());
        reached.insert(value);
    }
    balance.values().all(|count| *count == 0) && reached.len() == balance.len()
}

/// Checks the operations of one kernel. If `commute`, their end is the sequential one too.
fn check<T: Element + Debug>(
    device: &Device,
    launch: Launcher<T>,
    commute: bool,
    operations: &[Operation<T>],
) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(3);
    for (op, (apply, draw)) in (0..).zip(operations) {
        for (in_shared, grid, len) in
            [(false, Grid::blocks(8, 125), 1000), (true, Grid::blocks(1, 250), 250)]
        {
            let initial: Vec<_> = (0..CELLS).map(|_| draw(&mut random)).collect();
            let values: Vec<_> = (0..len).map(|_| draw(&mut random)).collect();
            let run = |op| {
                let (mut olds, mut cells) =
                    (device.zeros([len])?, device.array(&initial, [CELLS])?);
                launch(
                    grid,
                    (op, in_shared, &device.array(&values, [len])?, &mut olds, &mut cells),
                )?;
                Ok::<_, warpwise::Error>((olds.to_vec()?, cells.to_vec()?))
            };
            let (olds, ends) = run(op)?;
            let plain = if commute { Some(run(op + 100)?.1) } else { None };
            for cell in 0..CELLS {
                let what = format!("{} op {op}, shared {in_shared}", std::any::type_name::<T>());
                let mine = || (cell..len).step_by(CELLS);
                let steps: Vec<_> = mine().map(|i| (olds[i], apply(olds[i], values[i]))).collect();
                assert!(is_history(initial[cell], ends[cell], &steps), "{what}: {steps:?}");
                if let Some(plain) = &plain {
                    let wanted =
                        format!("{:?}", mine().map(|i| values[i]).fold(initial[cell], apply));
                    assert_eq!(
                        [ends[cell], plain[cell]].map(|it| format!("{it:?}")),
                        [wanted.as_str(); 2],
                        "{what}"
                    );
                }
            }
        }
    }
    Ok(())
}

#[test]
fn the_history_check_finds_a_lost_update() {
    assert!(is_history(0, 3, &[(1, 2), (0, 1), (2, 3)]));
    assert!(!is_history(0, 2, &[(0, 1), (0, 1), (1, 2)]));
    assert!(!is_history(0, 1, &[(0, 1), (7, 7)]));
}

#[test]
fn integer_arithmetic() {
    on_each_device(|device| {
        macro_rules! each {
            ($($t:ident)*) => {$(
                let (any, odd): (fn(&mut fastrand::Rng) -> $t, fn(&mut fastrand::Rng) -> $t) = (|r| r.$t(..), |r| r.$t(..) | 1);
                check::<$t>(device, |grid, it| arithmetic.launch(grid, it), true, &[
                    ($t::wrapping_add, any), ($t::wrapping_sub, any), ($t::wrapping_mul, odd),
                    (Ord::min, any), (Ord::max, any), (Ord::min, any), (Ord::max, any),
                ])?;
            )*};
        }
        each!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
        Ok(())
    });
}

#[test]
fn float_arithmetic() {
    on_each_device(|device| {
        macro_rules! each {
            ($($t:ident $from:expr;)*) => {$(
                // Sums and products of these are exact, even in `bf16`.
                let sign: fn(&mut fastrand::Rng) -> $t = |r| $from(if r.bool() { 1.0_f32 } else { -1.0 });
                let any: fn(&mut fastrand::Rng) -> $t = |r| $from(r.f32() * 2000.0 - 1000.0);
                check::<$t>(device, |grid, it| arithmetic.launch(grid, it), true, &[
                    (|a, b| a + b, sign), (|a, b| a - b, sign), (|a, b| a * b, sign),
                    ($t::min, any), ($t::max, any), ($t::min, any), ($t::max, any),
                ])?;
                check::<$t>(device, |grid, it| arithmetic.launch(grid, it), false, &[(|a, b| a + b, any)])?;
            )*};
        }
        each!(f16 f16::from_f32; bf16 bf16::from_f32; f32 f32::from; f64 f64::from;);
        Ok(())
    });
}

#[test]
fn bitwise_operations() {
    on_each_device(|device| {
        macro_rules! each {
            ($($t:ident $rare:expr;)*) => {$(
                let rare: fn(&mut fastrand::Rng) -> $t = $rare;
                check::<$t>(device, |grid, it| bitwise.launch(grid, it), true, &[
                    (|a, b| a & b, |r| { let rare: fn(&mut fastrand::Rng) -> $t = $rare; !rare(r) }),
                    (|a, b| a | b, rare),
                    (|a, b| a ^ b, rare),
                ])?;
            )*};
            ($($t:ident)*) => { each!($($t |r| $t::from(r.u8(..) < 8) << r.u32(..$t::BITS);)*) };
        }
        each!(bool |r| r.u8(..) < 2;);
        each!(i8 i16 i32 i64 u8 u16 u32 u64 usize);
        Ok(())
    });
}

#[test]
fn wrapping_counters() {
    on_each_device(|device| {
        macro_rules! each {
            ($($t:ident)*) => {$(
                let up: fn($t, $t) -> $t = |old, limit| if old < limit { old + 1 } else { 0 };
                let down: fn($t, $t) -> $t = |old, limit| if (1..=limit).contains(&old) { old - 1 } else { limit };
                let launch: Launcher<$t> = |grid, it| counting.launch(grid, it);
                check(device, launch, true, &[(up, |_| 76), (down, |_| 76)])?;
                check(device, launch, false, &[(up, |r| r.$t(..40)), (down, |r| r.$t(..40))])?;
            )*};
        }
        each!(u8 u16 u32 u64 usize);
        Ok(())
    });
}

#[test]
fn swaps_updates_and_compare_exchanges() {
    on_each_device(|device| {
        macro_rules! each {
            ($($t:ident: $draw:expr;)*) => {$(
                let replace: Operation<$t> = (|_, new| new, $draw);
                check(device, |grid, it| exchange.launch(grid, it), false, &[replace; 3])?;
            )*};
        }
        // Floats are drawn as bits, so that NaN and both zeros come up.
        each! {
            bool: |r| r.bool();
            i8: |r| r.i8(..);
            u8: |r| r.u8(..);
            i16: |r| r.i16(..);
            f16: |r| f16::from_bits(r.u16(..));
            bf16: |r| bf16::from_bits(r.u16(..));
            u32: |r| r.u32(..);
            f32: |r| f32::from_bits(r.u32(..) & 0xffc0_0001);
            i64: |r| r.i64(..);
            usize: |r| r.usize(..);
            f64: |r| f64::from_bits(r.u64(..));
            Best: |r| Best { value: r.f32(), index: r.u32(..) };
        }
        let wide: Operation<u128> = (|_, new| new, |r| r.u128(..));
        match check(device, |grid, it| exchange.launch(grid, it), false, &[wide; 3]) {
            Err(error) if device.is_gpu() && !device.to_string().contains("sm_9") => {
                assert_error::<()>(Err(error), &["128-bit atomics need"]);
                Ok(())
            }
            result => result,
        }
    });
}
