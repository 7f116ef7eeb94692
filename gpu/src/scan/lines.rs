//! One thread's part in a plain scan.

use super::prefix::{Partial, Prefixes};
use super::tile::Tile;
use crate::Element;
use crate::reduce::Reduction;

/// Replaces the elements of this thread's run with their results.
#[inline(always)]
pub fn scan<T: Element, R: Reduction<T>, const SEGMENTED: bool>(
    tile: &Tile<T, R::Output>,
    prefixes: &Prefixes<T, R, SEGMENTED>,
) {
    let (reduction, run) = (prefixes.reduction, tile.run());
    let step = |state, element| reduction.merge(state, reduction.map(element));
    let mut state = reduction.identity();
    tile.each_of_run(&run, |_, element| state = step(state, element));
    state = prefixes.before(tile, &run, Partial { state, is_cut: false });
    tile.each_of_run(&run, |result, element| {
        let next = step(state, element);
        result.set(reduction.finish(if tile.plan.is_exclusive != 0 { state } else { next }));
        state = next;
    });
}
