//! The edges of a histogram: plain data, with no device.

use crate::{Error, Number, Result, Scalar};

/// A bin's number is 32 bits in the kernels.
pub(super) const MOST_BINS: usize = 1 << 31;

/// The bins of a [`histogram`](crate::ArrayBase::histogram). Each holds its lower edge, and the
/// last also holds its upper one.
///
/// ```
/// use warpwise::scatter::Bins;
///
/// assert_eq!(Bins::even(4, 0.0, 1.0)?.edges::<f64>()?, [0.0, 0.25, 0.5, 0.75, 1.0]);
/// assert_eq!(Bins::from_edges([0.0, 1.0, f64::INFINITY])?.count(), 2);
/// assert!(Bins::from_edges([1.0, 0.0]).is_err());
/// # Ok::<(), warpwise::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Bins(Kind);

#[derive(Clone, Debug, PartialEq)]
enum Kind {
    Even { count: usize, low: f64, high: f64 },
    Given(Vec<f64>),
}

impl Bins {
    /// `count` bins of one width from `low` to `high`, which must be finite and in order. If they
    /// are equal, the range reaches ½ to each side, as in NumPy.
    pub fn even(count: usize, low: f64, high: f64) -> Result<Self> {
        check_count(count)?;
        if !(high - low).is_finite() || low > high {
            return Err(Error::Invalid(format!(
                "the range of a histogram must have a finite width and must not fall, but is \
                 {low:?} to {high:?}"
            )));
        }
        let reach = if low == high { 0.5 } else { 0.0 };
        Ok(Self(Kind::Even { count, low: low - reach, high: high + reach }))
    }

    /// The bins between these edges. They may repeat or be infinite, but must not fall.
    pub fn from_edges(edges: impl Into<Vec<f64>>) -> Result<Self> {
        let edges = edges.into();
        check_count(edges.len().saturating_sub(1))?;
        match edges.windows(2).position(|pair| !pair.is_sorted()) {
            None => Ok(Self(Kind::Given(edges))),
            Some(at) => Err(Error::Invalid(format!(
                "edges must not fall or be NaN, but edge {at} is {:?} and the next is {:?}",
                edges[at],
                edges[at + 1]
            ))),
        }
    }

    /// The number of bins.
    pub fn count(&self) -> usize {
        match &self.0 {
            Kind::Even { count, .. } => *count,
            Kind::Given(edges) => edges.len() - 1,
        }
    }

    /// The edges for samples of type `T`. As in NumPy, even edges are rounded to `T` if that is a
    /// float, and it is an error if one then overflows or two coincide.
    pub fn edges<T: Number>(&self) -> Result<Vec<f64>> {
        let (count, low, high) = match self.0 {
            Kind::Even { count, low, high } => (count, low, high),
            Kind::Given(ref edges) => return Ok(edges.clone()),
        };
        let mut edges = room(count + 1)?;
        let step = (high - low) / count as f64;
        let edge = |k: usize| {
            let exact = if k == count { high } else { k as f64 * step + low };
            if T::CLASS.is_float() { exact.cast::<T>().cast() } else { exact }
        };
        if !(edge(0).is_finite() && edge(count).is_finite()) {
            let name = std::any::type_name::<T>();
            return Err(Error::Invalid(format!(
                "the range {low:?} to {high:?} does not fit in {name}"
            )));
        }
        if (0..count).any(|k| edge(k) >= edge(k + 1)) {
            return Err(Error::Invalid(format!(
                "{count} bins from {low:?} to {high:?} are too narrow to tell apart in {}",
                if T::CLASS.is_float() { std::any::type_name::<T>() } else { "f64" }
            )));
        }
        edges.extend((0..=count).map(edge));
        Ok(edges)
    }
}

fn check_count(count: usize) -> Result<()> {
    if !(1..=MOST_BINS).contains(&count) {
        return Err(Error::Invalid(format!("a histogram has 1 to {MOST_BINS} bins, not {count}")));
    }
    Ok(())
}

pub(super) fn room<E>(len: usize) -> Result<Vec<E>> {
    let mut edges = Vec::new();
    let lacking = |_| Error::Invalid(format!("the host has no room for {len} edges"));
    edges.try_reserve_exact(len).map_err(lacking).map(|()| edges)
}
