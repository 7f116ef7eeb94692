//! Paths: a name with its subscripts, such as `a[1][:][-2]`.
//!
//! Every syntax's subscripts are turned into this one form. Each is for the next leading axis. It counts
//! from 0, or from the end if it is negative, and `:` keeps the axis. `None` adds an axis of length 1, as in NumPy.

use std::fmt::Write;

/// The most subscripts of a path, and the most axes of a stack.
pub const MOST_AXES: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Subscript {
    Index(isize),
    Each,
    NewAxis,
}

pub fn join(name: &str, subscripts: impl IntoIterator<Item = Subscript>) -> String {
    let mut path = String::from(name);
    for subscript in subscripts {
        match subscript {
            Subscript::Index(index) => _ = write!(path, "[{index}]"),
            Subscript::Each => path += "[:]",
            Subscript::NewAxis => path += "[None]",
        }
    }
    path
}

/// The name without its subscripts.
pub fn name(path: &str) -> &str {
    path.split_once('[').map_or(path, |(name, _)| name)
}

/// The subscripts of a path, or of the end of one, unless they are malformed.
pub fn subscripts(path: &str) -> Option<Vec<Subscript>> {
    let subscript = |item: &str| match item.strip_prefix('[')?.strip_suffix(']')? {
        ":" => Some(Subscript::Each),
        "None" => Some(Subscript::NewAxis),
        index => index.parse().ok().map(Subscript::Index),
    };
    path[name(path).len()..].split_inclusive(']').map(subscript).collect()
}

/// The path itself, and then each array that it is a part of, up to the bare name.
pub fn prefixes(path: &str) -> impl Iterator<Item = &str> {
    std::iter::once(path).chain(path.rmatch_indices('[').map(|(end, _)| &path[..end]))
}

/// The subscripts of element `index`, in row-major order, of an array of this shape.
pub fn unravel(mut index: usize, shape: &[usize]) -> Vec<usize> {
    let mut subscripts = vec![0; shape.len()];
    for (subscript, len) in subscripts.iter_mut().zip(shape).rev() {
        (*subscript, index) = (index % len, index / len);
    }
    subscripts
}
