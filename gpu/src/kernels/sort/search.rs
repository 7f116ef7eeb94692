//! Questions about keys that are already sorted.

use super::order::Order;
use crate::prelude::*;

/// How many of `sorted` go before each of `keys`. With `is_right`, equal ones count too.
#[kernel(W = [u8, u16, u32, u64])]
pub fn find_places<W: Integer>(
    thread: Thread,
    order: Order,
    is_right: bool,
    sorted: &[W],
    keys: &[W],
    places: &[Cell<usize>],
) {
    let Some((key, place)) = keys.get(thread.index()).zip(places.get(thread.index())) else {
        return;
    };
    let rank = order.rank(*key);
    place.set(sorted.partition_point(|other| {
        let other = order.rank(*other);
        (other < rank) | ((other == rank) & is_right)
    }));
}

/// Whether each key differs from the one before it.
#[kernel(W = [u8, u16, u32, u64])]
pub fn starts_group<W: Integer>(thread: Thread, order: Order, sorted: &[W], starts: &[Cell<bool>]) {
    let rank = |i: usize| sorted.get(i).map(|key| order.rank(*key));
    if let Some(start) = starts.get(thread.index()) {
        start.set(rank(thread.index()) != rank(thread.index().wrapping_sub(1)));
    }
}
