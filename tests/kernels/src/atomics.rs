use crate::Best;
use warpwise_gpu::atomic::{Bitwise, Operand, Unsigned, add_run};
use warpwise_gpu::{Memory, prelude::*};

pub const CELLS: usize = 5;

/// A kernel in which thread `i` applies operation `op` to cell `i % CELLS`, in global memory or,
/// in a grid of one block, in shared memory. An `op` of 100 more is the form with no result.
macro_rules! contend {
    ($name:ident<T: $bound:ident = $types:tt>($cell:ident, $v:ident): $($op:literal => $apply:expr $(, $plain:ident)?;)*) => {
        #[kernel(T = $types)]
        pub fn $name<T: $bound>(
            thread: Thread,
            op: u32,
            in_shared: bool,
            values: &[T],
            olds: &[Cell<T>],
            cells: &[Atomic<T>],
            near: &[SharedAtomic<T>; CELLS],
        ) {
            fn apply<T: $bound, M: Memory>(op: u32, $cell: &Atomic<T, M>, $v: T) -> T {
                match op {
                    $($op => return $apply, $(_ if op == $op + 100 => $cell.$plain($v),)?)*
                    _ => unreachable!(),
                }
                $v
            }
            let (i, cell) = (thread.index(), thread.index() % CELLS);
            if !in_shared {
                return olds[i].set(apply(op, &cells[cell], values[i]));
            }
            if i < CELLS {
                near[i].store(cells[i].load());
            }
            thread.block().sync();
            olds[i].set(apply(op, &near[cell], values[i]));
            thread.block().sync();
            if i < CELLS {
                cells[i].store(near[i].load());
            }
        }
    };
}

contend! { arithmetic<T: Number = Number>(cell, v):
    0 => cell.fetch_add(v), add;
    1 => cell.fetch_sub(v), sub;
    2 => cell.fetch_mul(v), mul;
    3 => cell.fetch_min(v), min;
    4 => cell.fetch_max(v), max;
    5 => cell.fetch_minimum(v), minimum;
    6 => cell.fetch_maximum(v), maximum;
}

contend! { bitwise<T: Bitwise = [bool, i8, i16, i32, i64, u8, u16, u32, u64, usize]>(cell, v):
    0 => cell.fetch_and(v), and;
    1 => cell.fetch_or(v), or;
    2 => cell.fetch_xor(v), xor;
}

contend! { counting<T: Unsigned = [u8, u16, u32, u64, usize]>(cell, v):
    0 => cell.fetch_wrapping_inc(v), wrapping_inc;
    1 => cell.fetch_wrapping_dec(v), wrapping_dec;
}

contend! { exchange<T: Element = [bool, i8, u8, i16, f16, bf16, u32, f32, i64, usize, f64, Best, u128]>(cell, v):
    0 => cell.swap(v), store;
    1 => cell.update(|_| v);
    2 => loop {
        if let Ok(old) = cell.compare_exchange(cell.load(), v) {
            break old;
        }
    };
}

#[kernel(V = [u8, i32, i64, u64, i128, u128, f16, f32, f64], T = [f16, bf16, f32, f64])]
pub fn store_float<V: Element + Operand<T>, T: Number>(value: V, cell: &[Atomic<T>]) {
    cell[0].store(value);
}

#[kernel(V = [u8, i32, u64, i128], T = [u16, i64])]
pub fn subtract<V: Element + Operand<T>, T: Number>(value: V, cell: &[Atomic<T>]) {
    cell[0].sub(value); // <- subtract
}

#[kernel]
pub fn affine(cell: &[Atomic<f32>]) {
    cell[0].update(|x| 3.0 * x + 84.0);
}

#[broadcast]
pub fn add_at(index: usize, value: f32, cells: &[Atomic<f32>]) {
    cells[index].add(value); // <- add_at
}

#[kernel]
pub fn neighbours(bytes: &[Atomic<u8>], halves: &[Atomic<u16>]) {
    bytes[0].swap(255);
    halves[halves.len() - 1].add(7);
}

#[kernel]
pub fn subnormals(cells: &[Atomic<f32>], near: &[SharedAtomic<f32>; 1]) {
    near[0].store(0);
    for _ in 0..4 {
        cells[0].add(f32::from_bits(1));
        near[0].add(f32::from_bits(1));
    }
    cells[1].store(near[0].load());
}

#[kernel]
pub fn operators(ints: &[Atomic<i32>], floats: &[Atomic<f32>]) {
    let mut calls = 0;
    let mut next = || {
        calls += 1;
        calls - 1
    };
    atomic!(ints[next()] += 5_u8);
    atomic!(ints[next()] -= 5);
    atomic!(ints[next()] *= 5);
    atomic!(ints[next()] /= 5);
    atomic!(ints[next()] %= 5);
    atomic!(ints[next()] &= 5);
    atomic!(ints[next()] |= 5);
    atomic!(ints[next()] ^= 5);
    atomic!(ints[next()] <<= 2);
    atomic!(ints[next()] >>= 2);
    atomic!(ints[next()] = 5);
    atomic!(floats[0] = floats[0] + 1);
    atomic!(floats[1] = 2 * floats[1]);
    atomic!(floats[2] = floats[2] / 4.0_f64);
    atomic!(floats[3] = floats[3].max(20));
    atomic!(floats[4] %= 5);
}

#[broadcast]
pub fn best_of(Position([index]): Position<1>, value: f32, best: &[Atomic<Best>]) {
    let mine = Best { value, index: index as u32 };
    best[0].update(|old| if old.value < value { mine } else { old });
}

#[broadcast(T = [f16, bf16, f32, f64])]
pub fn add_runs<T: Number>(start: usize, cells: &[Atomic<T>]) {
    add_run::<T, _, 8>(&cells[start..], core::array::from_fn(|i| (i + 1).cast()));
    add_run(&cells[start..], [T::ONE; 2]);
}

/// Each block waits for the one after it, so all must be resident.
#[kernel]
pub fn relay(thread: Thread, _grid: Cooperative, data: &[Cell<u32>], flags: &[Atomic<bool>]) {
    let (block, blocks) = (thread.block().index(), thread.block().count());
    let mut message = 0;
    if block + 1 < blocks {
        thread.wait_until(|| flags[block + 1].order(Acquire).load());
        message = data[block + 1].get();
    }
    data[block].set(message + 3);
    flags[block].order(Release).store(true);
}

/// Thread `fails` panics while it holds the lock.
#[kernel]
pub fn locked(thread: Thread, fails: usize, lock: &[Atomic<u32>], count: &[Cell<u64>]) {
    thread.wait_until(|| lock[0].order(Acquire).compare_exchange(0, 1).is_ok());
    assert!(thread.index() != fails, "died holding the lock");
    count[0].set(count[0].get() + 1);
    lock[0].order(Release).store(0);
}
