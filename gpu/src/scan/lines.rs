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
    let step = |state, i| reduction.merge(state, reduction.map(tile.element(&run, i)));
    let total = Partial { state: (0..run.len).fold(reduction.identity(), step), is_cut: false };
    let mut state = prefixes.before(tile, &run, total);
    for i in 0..run.len {
        let next = step(state, i);
        let shown = if tile.plan.is_exclusive != 0 { state } else { next };
        tile.set_result(&run, i, reduction.finish(shown));
        state = next;
    }
}
