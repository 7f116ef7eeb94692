//! The functions of the whole steps. `benches/steps_peers.py` has the same for the peers.

use core::array::from_fn;
use warpwise_gpu::bytemuck::{Pod, Zeroable};
use warpwise_gpu::prelude::*;
use warpwise_gpu::reduce::Sum;

#[broadcast(fma, reduce = Sum)]
pub fn squared_error(x: f32, y: f32) -> f32 {
    (x - y) * (x - y)
}

#[broadcast(fma, reduce = Sum)]
pub fn gauss(x: f32, y: f32) -> f32 {
    (-50.0 * (x - y) * (x - y)).exp()
}

/// The two neighbours of `i` along a periodic axis with this stride and length, both powers of two.
#[inline(always)]
fn neighbours(i: usize, stride: u32, len: u32) -> [usize; 2] {
    let (i, axis) = (i as u32, stride * (len - 1));
    [stride, axis].map(|step| (i & !axis | i.wrapping_add(step) & axis) as usize)
}

/// The Helmholtz operator on a periodic cube of this side, and a term of `p · q`.
#[broadcast(fma, reduce = Sum)]
pub fn helmholtz(Position([i]): Position<1>, p: &[f32], &[side]: &[u32; 1]) -> (f32, f32) {
    let pair = |stride| neighbours(i, stride, side).map(|j| p[j]).iter().sum::<f32>();
    let q = 6.001 * p[i] - (pair(1) + pair(side) + pair(side * side));
    (q, p[i] * q)
}

/// The new residual, and a term of its square.
#[broadcast(fma, reduce = Sum)]
pub fn descend(r: f32, q: f32, [rr]: &[f32; 1], [pq]: &[f32; 1]) -> (f32, f32) {
    let r = r - rr / pq * q;
    (r, r * r)
}

/// The new solution and the new direction.
#[broadcast(fma)]
pub fn turn(
    x: f32,
    p: f32,
    r: f32,
    [old]: &[f32; 1],
    [pq]: &[f32; 1],
    [rr]: &[f32; 1],
) -> (f32, f32) {
    (x + old / pq * p, r + rr / old * p)
}

/// Four neighbours along a row, which one instruction loads.
#[derive(Clone, Copy, Pod, Zeroable)]
#[bytemuck(crate = "warpwise_gpu::bytemuck")]
#[repr(C, align(16))]
pub struct Four([f32; 4]);

/// [`turn`] and then [`helmholtz`] in one pass, which works out the new direction of each neighbour too.
#[broadcast(fma, reduce = Sum)]
#[allow(clippy::too_many_arguments)]
pub fn turn_and_helmholtz(
    Position([i]): Position<1>,
    Four(x): Four,
    p: &[Four],
    r: &[Four],
    [old]: &[f32; 1],
    [pq]: &[f32; 1],
    [rr]: &[f32; 1],
    &[side]: &[u32; 1],
) -> (Four, Four, Four, f32) {
    let (alpha, beta) = (old / pq, rr / old);
    let turned = |j: usize| -> [f32; 4] {
        let (Four(r), Four(p)) = (r[j], p[j]);
        from_fn(|k| r[k] + beta * p[k])
    };
    let here = turned(i);
    let [right, left] = neighbours(i, 1, side / 4).map(turned);
    let [below, above] = neighbours(i, side / 4, side).map(turned);
    let [behind, ahead] = neighbours(i, side * side / 4, side).map(turned);
    let row = [left[3], here[0], here[1], here[2], here[3], right[0]];
    let q: [f32; 4] = from_fn(|k| {
        6.001 * here[k] - (row[k] + row[k + 2] + below[k] + above[k] + behind[k] + ahead[k])
    });
    let Four(p) = p[i];
    let product = here[0] * q[0] + here[1] * q[1] + here[2] * q[2] + here[3] * q[3];
    (Four(from_fn(|k| x[k] + alpha * p[k])), Four(here), Four(q), product)
}
