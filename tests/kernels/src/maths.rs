//! Fused and fast arithmetic, the maths that `ops` lacks, and very large functions.

use warpwise_gpu::fast;
use warpwise_gpu::prelude::*;

#[broadcast]
pub fn separate(a: f32, b: f32, c: f32) -> f32 {
    a * b + c
}

#[broadcast(fma)]
pub fn fused(a: f32, b: f32, c: f32) -> f32 {
    a * b + c
}

#[broadcast(T = Float)]
pub fn special<T: Float>(x: T) -> [T; 10] {
    let two = 2.cast();
    let [j0, j3] = [0, -3].map(|order| x.bessel_j(order));
    let [y1, y2] = [1, 2].map(|order| x.bessel_y(order));
    let (erfc, gamma) = (Float::erfc(x), Float::gamma(x));
    [x.rsqrt(), erfc, gamma, j0, j3, y1, y2, x.log(two), (-x).div_euclid(two), x.copysign(-two)]
}

#[broadcast]
pub fn approximate(x: f32) -> [f32; 9] {
    let [sin, cos, tan] = [fast::sin(x), fast::cos(x), fast::tan(x)];
    let [ln, log2, log10] = [fast::ln(x), fast::log2(x), fast::log10(x)];
    [fast::div(3.0, x), sin, cos, tan, fast::exp(x), ln, log2, log10, fast::powf(x, 1.5)]
}

/// The last has no counterpart in the GPU's maths, and stays `libm`'s.
#[broadcast]
pub fn through_libm(x: f32) -> [f64; 3] {
    [libm::sinf(x).into(), libm::sqrt(x.into()), libm::nextafterf(x, 0.0).into()]
}

/// A type of the user's whose method has the name of a maths function.
#[derive(Clone, Copy)]
struct Doubling(f32);

impl Doubling {
    fn exp(self) -> f32 {
        2.0 * self.0
    }
}

/// Doubles a list of coefficients for each `*`, and then writes the functions out.
macro_rules! written_out {
    ([* $($more:tt)*] $($c:tt)*) => {
        written_out!([$($more)*] $(($c * 0.61) ($c + 0.37))*);
    };
    ([] $($c:tt)*) => {
        const COEFFICIENTS: &[f32] = &[$($c),*];

        #[broadcast]
        pub fn statements(x: f32, y: f32, table: &[f32], index: usize) -> f32 {
            let (mut sum, mut last) = (0.0, y);
            let first;
            let doublings = [Doubling(x)];
            let doubling = doublings[0];
            first = doubling.exp();
            $(
                let wave = ($c * x + last).sin();
                sum += wave * Float::exp(-y * $c);
                last = wave;
            )*
            if sum.is_nan() {
                return -1.0;
            }
            sum + first + wave_of(last) * table[index]
        }

        #[broadcast]
        pub fn expression(x: f32, y: f32) -> f32 {
            y $(+ $c * (x * y).cos() - x / (y + $c))*
        }
    };
}

written_out!([* * * * * * * *] 0.5_f32); // <- statements

fn wave_of(x: f32) -> f32 {
    x.cos()
}

/// The same operations as [`statements`] and [`expression`], in the same order, as loops.
#[broadcast]
pub fn looped(x: f32, y: f32) -> (f32, f32) {
    let (mut sum, mut last, mut total) = (0.0, y, y);
    for c in COEFFICIENTS {
        last = (c * x + last).sin();
        sum += last * (-y * c).exp();
        total = total + c * (x * y).cos() - x / (y + c);
    }
    (sum + 2.0 * x + wave_of(last), total)
}
