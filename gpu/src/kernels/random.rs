//! Filling arrays with random numbers.

use crate::Random;
use crate::packed::Packed;
use crate::prelude::*;
use crate::unroll::unroll;

/// The uniform or normal values of stream 0. Each of its blocks makes 16 bytes of them, and `tail` is the
/// elements after the last whole 16.
#[kernel(T = Float, threads = 256)]
pub fn random_floats<T: Float>(
    thread: Thread,
    seed: u64,
    is_normal: bool,
    blocks: &[Cell<u128>],
    tail: &[Cell<T>],
) {
    for block in thread.share_of(blocks.len() + 1) {
        let (mut random, mut values) = (Random::at(seed, 0, block as u64), Packed::default());
        if is_normal {
            unroll!(pair < 2 => if pair < 8 / size_of::<T>() {
                let [a, b] = random.normal_pair::<T>();
                values.put(2 * pair, a);
                values.put(2 * pair + 1, b);
            });
        } else {
            unroll!(i < 4 => if i < 16 / size_of::<T>() { values.put(i, random.uniform::<T>()) });
        }
        match blocks.get(block) {
            Some(cell) => cell.set(bytemuck::cast(values.0)),
            None => {
                unroll!(i < 3 => if let Some(cell) = tail.get(i) { cell.set(values.get(i)) });
            }
        }
    }
}

/// Element `i` is `low` and the first integer up to `spread` of stream `i`.
#[kernel(W = [u8, u16, u32, u64], threads = 256)]
pub fn random_integers<W: Integer>(
    thread: Thread,
    seed: u64,
    low: u64,
    spread: u64,
    values: &[Cell<W>],
) {
    for i in thread.share_of(values.len()) {
        values[i].set(low.wrapping_add(Random::new(seed, i as u64).up_to(spread)).cast());
    }
}
