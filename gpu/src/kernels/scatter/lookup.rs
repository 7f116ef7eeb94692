//! Reading rows by index.

use super::keys::Bounds;
use crate::prelude::*;

/// One word of one row of a gather.
#[broadcast(I = [u32, u64], W = [u8, u16, u32, u64, u128], adjacent)]
pub fn gather<I: Integer, W: Element>(
    Position([_, column]): Position<2>,
    index: I,
    bounds: Bounds,
    source: &[W],
    bad_index: &[Atomic<u32>],
) -> W {
    if index.cast::<u64>() > bounds.last {
        bad_index[0].store(1);
        return W::zeroed();
    }
    source[index.cast::<usize>() * bounds.width as usize + column]
}
