//! Functions that feed reductions, scatters and histograms, and atomics of several numbers.

use crate::Point;
use warpwise_gpu::Complex;
use warpwise_gpu::bytemuck::{Pod, Zeroable};
use warpwise_gpu::prelude::*;
use warpwise_gpu::reduce::{Max, Min, Reduction, Sum};

#[broadcast(T = [i16, i32, f64], reduce = [Sum, Max])]
pub fn affine<T: Number>(x: T, y: T) -> T {
    x + x - y
}

/// It takes its elements one at a time.
#[broadcast(reduce = Sum)]
pub fn weighted(Position([z, y, x]): Position<3>, u: &Tensor<i32, 3>) -> i32 {
    u[[z, y, x]] * (1 + x + 2 * y + 3 * z) as i32
}

#[broadcast(reduce = Sum)]
pub fn slope(pair: &Window<i32, 2>) -> i32 {
    pair[1] - pair[0]
}

#[broadcast(reduce = Sum)]
pub fn exchange(a: i32, b: i32, by: i32) -> (i32, i32, bool) {
    (b + by, a, a < b)
}

#[broadcast(reduce = Sum)]
pub fn gauss(x: f32, y: f32) -> f32 {
    (-50.0 * (x - y) * (x - y)).exp()
}

#[broadcast(reduce = Sum)]
pub fn powers(x: f64) -> [f64; 3] {
    [1.0, x, x * x]
}

#[broadcast(reduce = Sum)]
pub fn times_conjugate(a: Complex<f32>, b: Complex<f32>) -> Complex<f32> {
    a.conj() * b
}

/// Welford's count, mean and sum of squared deviations, merged by Chan's formula.
#[derive(Clone, Copy, Pod, Zeroable)]
#[bytemuck(crate = "warpwise_gpu::bytemuck")]
#[repr(C)]
pub struct Welford {
    /// What the divisor of the variance is less than the count.
    pub lost: f64,
}

impl Reduction<f64> for Welford {
    type State = [f64; 3];
    type Output = [f64; 2];

    fn identity(self) -> [f64; 3] {
        [0.0; 3]
    }
    fn map(self, x: f64) -> [f64; 3] {
        [1.0, x, 0.0]
    }
    fn merge(self, [m, a, s]: [f64; 3], [n, b, t]: [f64; 3]) -> [f64; 3] {
        assert!(a.is_finite() && b.is_finite(), "a mean is not finite"); // <- merge
        let share = n / (m + n).max(1.0);
        [m + n, a + (b - a) * share, s + t + (b - a) * (b - a) * m * share]
    }
    fn finish(self, [count, mean, squares]: [f64; 3]) -> [f64; 2] {
        [mean, squares / (count - self.lost)]
    }
}

#[broadcast(reduce = Welford)]
pub fn shifted(x: f64, by: f64) -> f64 {
    x + by
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[bytemuck(crate = "warpwise_gpu::bytemuck")]
#[repr(C)]
pub struct Bounds;

impl Reduction<Point> for Bounds {
    type State = [Point; 2];
    type Output = [Point; 2];

    fn identity(self) -> [Point; 2] {
        [f32::INFINITY, f32::NEG_INFINITY].map(|it| Point(it, it, it))
    }
    fn map(self, point: Point) -> [Point; 2] {
        [point; 2]
    }
    fn merge(self, [a, b]: [Point; 2], [c, d]: [Point; 2]) -> [Point; 2] {
        [
            Point(a.0.min(c.0), a.1.min(c.1), a.2.min(c.2)),
            Point(b.0.max(d.0), b.1.max(d.1), b.2.max(d.2)),
        ]
    }
    fn finish(self, corners: [Point; 2]) -> [Point; 2] {
        corners
    }
}

#[broadcast(reduce = Bounds)]
pub fn mirrored(Point(x, y, z): Point) -> Point {
    Point(-x, y, z)
}

#[broadcast(reduce = Sum)]
pub fn positive(x: i32) -> i32 {
    assert!(x > 0, "{x} is not positive"); // <- positive
    x
}

#[broadcast(scatter = [Sum, Min])]
pub fn pair_up(a: i32, b: i32, cells: i32) -> (i32, i64) {
    ((a * a + b) % cells, i64::from(a - b))
}

#[broadcast(T = [i32, f32], histogram)]
pub fn difference<T: Number>(a: T, b: T) -> T {
    a - b
}

#[kernel(threads = 64)]
pub fn add_vectors(
    thread: Thread,
    in_block: &[SharedAtomic<[f64; 2]>; 1],
    doubles: &[Atomic<[f64; 2]>],
    singles: &[Atomic<[f32; 4]>],
    threes: &[Atomic<[f32; 3]>],
    complex: &[Atomic<Complex<f32>>],
) {
    if let Some(part) = in_block[0].components().get(thread.in_block()) {
        part.store(0);
    }
    thread.block().sync();
    in_block[0].scope(scope::Block).add([1.0, -2.0]);
    thread.block().sync();
    if thread.in_block() == 0 {
        doubles[0].add(in_block[0].components().each_ref().map(|part| part.load()));
    }
    let cell = thread.index() % 2;
    atomic!(singles[cell] += [1.0, 2.0, 3.0, 4.0]);
    threes[cell].sub([1.0, 0.0, 0.5]);
    atomic!(complex[cell] += Complex::new(0.5, -1.0));
}
