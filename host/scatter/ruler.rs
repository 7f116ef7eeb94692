//! A histogram's edges as its kernel takes them: plain data, with no device.
//!
//! NumPy compares each sample, as an `f64`, with `f64` edges. Rounding each edge up to the least
//! sample that reaches it gives every comparison the same result in a cheaper type.
//!
//! The kernel guesses a sample's bin from a straight line through the first and last edges. A miss
//! is how far that line, with its rounding, puts a sample on the wrong side of an edge, in bins.
//! The largest miss is the margin within which the kernel looks at the edges themselves.

use super::bins::room;
use crate::{Number, Result, Scalar};
use warpwise_gpu::__private::{Class, Primitive};
use warpwise_gpu::kernels::scatter::{Ruler, Widened};

/// The most bins that the line is used for. The kernels round a position by adding 2²³ to it.
const MOST_INTERPOLATED: usize = 1 << 22;

/// The lower edges and the line through them, for samples of `T`.
pub fn edges_and_ruler<T: Number>(edges: &[f64]) -> Result<(Vec<T::Edge>, Ruler)> {
    match <T::Edge as Primitive>::CLASS.is_float() {
        true => for_floats::<T>(edges),
        false => for_integers::<T>(edges),
    }
}

fn for_floats<T: Number>(edges: &[f64]) -> Result<(Vec<T::Edge>, Ruler)> {
    let count = edges.len() - 1;
    let mut lower = room::<T::Edge>(count)?;
    lower.extend(edges[..count].iter().map(|edge| rounded_up::<T::Edge>(*edge)));
    let (low, high) = (lower[0], T::Edge::ZERO - rounded_up(-edges[count]));
    let ruler = Ruler {
        low: Widened::of(low),
        high: Widened::of(high),
        scale: Widened::of(count.cast::<T::Edge>() / (high - low)),
        ..Ruler::default()
    };
    let miss =
        |(k, edge): (usize, &T::Edge)| (ruler.position::<T>(*edge).cast::<f64>() - k as f64).abs();
    let ruler = with_margin::<T>(ruler, count, lower.iter().chain([&high]).enumerate().map(miss));
    Ok((lower, ruler))
}

fn for_integers<T: Number>(edges: &[f64]) -> Result<(Vec<T::Edge>, Ruler)> {
    let count = edges.len() - 1;
    let [least, most] = [T::LOWEST, T::HIGHEST].map(|value| match T::CLASS {
        Class::Signed => i128::from(value.cast::<i64>()),
        _ => i128::from(value.cast::<u64>()),
    });
    // The samples in `first..end` are in some bin.
    let first = least_reaching(edges[0]).max(least);
    let end = least_reaching(edges[count].next_up()).min(most + 1);
    if first >= end {
        let (low, high) = (Widened::of(T::Edge::ONE), Widened::of(T::Edge::ZERO));
        return Ok((Vec::new(), Ruler { low, high, ..Ruler::default() }));
    }
    let measure = |sample: i128| ((sample - first) as u64).cast::<T::Edge>();
    let starts = || edges[..count].iter().map(|edge| least_reaching(*edge).clamp(first, end));
    let mut lower = room(count)?;
    lower.extend(starts().take_while(|start| *start < end).map(measure));

    let shift = (u128::BITS - (end - 1 - first).leading_zeros()).saturating_sub(u32::BITS);
    let unit = 2_f64.powi(shift as i32);
    let ruler = Ruler {
        high: Widened::of(measure(end - 1)),
        first: first as u64,
        shift: shift.into(),
        origin: Widened::of(((edges[0] - first as f64) / unit).cast::<T::BinGuess>()),
        scale: Widened::of((count as f64 * unit / (edges[count] - edges[0])).cast::<T::BinGuess>()),
        ..Ruler::default()
    };
    let position = |sample| ruler.position::<T>(measure(sample)).cast::<f64>();
    // How far the samples on either side of each edge stray to the other.
    let misses = starts().chain([end]).enumerate().flat_map(|(k, start)| {
        let above = (start < end).then(|| k as f64 - position(start));
        let below = (start > first).then(|| position(start - 1) - k as f64);
        above.into_iter().chain(below)
    });
    Ok((lower, with_margin::<T>(ruler, count, misses)))
}

/// Sets the margin to the largest of `misses`, or to infinity if the line is of no use.
fn with_margin<T: Number>(ruler: Ruler, count: usize, misses: impl Iterator<Item = f64>) -> Ruler {
    let is_usable = |miss: f64| miss < 0.5 && count <= MOST_INTERPOLATED;
    let misses = misses.map(|miss| if is_usable(miss) { miss } else { f64::INFINITY });
    let largest = misses.fold(0.0, f64::max);
    let reach = if largest.is_finite() { 1 } else { u32::MAX.into() };
    Ruler { margin: Widened::of(rounded_up::<T::BinGuess>(largest)), reach, ..ruler }
}

/// The least float of type `E` that is not below `x`.
fn rounded_up<E: Number>(x: f64) -> E {
    let nearest = x.cast::<E>();
    if nearest.cast::<f64>() < x { (x as f32).next_up().cast() } else { nearest }
}

/// The least integer that, rounded to `f64`, is not below `edge`. Edges far beyond every
/// 64-bit integer all give one that is beyond them too.
fn least_reaching(edge: f64) -> i128 {
    const FAR: f64 = (1_u128 << 65) as f64;
    if edge.abs() < (1_u64 << f64::MANTISSA_DIGITS) as f64 {
        return (edge.ceil() as i64).into();
    }
    // Integers round up to the edge from half-way down to the float before it.
    let edge = edge.clamp(-FAR, FAR);
    let middle = (edge.next_down() as i128 + edge as i128) >> 1;
    middle + i128::from((middle as f64) < edge)
}
