//! Printing arrays. Only the elements that are shown leave the device.

use crate::device::Buffer;
use crate::storage::Storage;
use crate::{ArrayBase, Element, Result, View};
use ndarray::s;
use std::fmt;

/// The most elements of an array that is shown whole.
const MOST_SHOWN: usize = 1000;
/// A larger array shows this many at each end of each axis.
const EDGE: usize = 3;

type Show<T> = fn(&T, &mut fmt::Formatter) -> fmt::Result;

/// What is shown of an array.
enum Excerpt<T> {
    Value(T),
    Row(Vec<Excerpt<T>>),
    Gap,
}

impl<T: Element> Excerpt<T> {
    fn of(view: &View<T>, abridge: bool) -> Result<Self> {
        let is_long = |len: &usize| abridge && *len > 2 * EDGE;
        if !view.shape().iter().any(is_long) {
            return Ok(Self::nested(
                view.shape(),
                &view.download(Buffer::check_poison_without_reporting)?,
            ));
        }
        let len = view.shape()[0];
        let row = |i| Self::of(&view.slice(s![i])?, abridge);
        let rows = match is_long(&len) {
            true => (0..EDGE)
                .map(row)
                .chain([Ok(Self::Gap)])
                .chain((len - EDGE..len).map(row))
                .collect(),
            false => (0..len).map(row).collect::<Result<_>>(),
        };
        rows.map(Self::Row)
    }

    fn nested(shape: &[usize], values: &[T]) -> Self {
        let Some((len, inner)) = shape.split_first() else { return Self::Value(values[0]) };
        let rows = values.chunks((values.len() / len.max(&1)).max(1));
        Self::Row(rows.map(|row| Self::nested(inner, row)).collect())
    }

    fn write(&self, f: &mut fmt::Formatter, depth: usize, show: Show<T>) -> fmt::Result {
        let items = match self {
            Self::Value(value) => return show(value, f),
            Self::Gap => return f.write_str("..."),
            Self::Row(items) => items,
        };
        f.write_str("[")?;
        for (i, item) in items.iter().enumerate() {
            match items[0] {
                _ if i == 0 => {}
                Self::Row(_) => write!(f, ",\n{:depth$} ", "")?,
                _ => f.write_str(", ")?,
            }
            item.write(f, depth + 1, show)?;
        }
        f.write_str("]")
    }
}

impl<T: Element, S: Storage> ArrayBase<T, S> {
    fn show(&self, f: &mut fmt::Formatter, show: Show<T>) -> fmt::Result {
        // Printing cannot return an error, so it leaves failures for a later call to report.
        let checked = self.device().refuse_host_access("printing an array");
        let checked = checked.and_then(|()| self.buffer.check_poison_without_reporting());
        match checked.and_then(|()| Excerpt::of(&self.view(), self.len() > MOST_SHOWN)) {
            Ok(excerpt) => excerpt.write(f, 0, show),
            Err(error) => write!(f, "<{error}>"),
        }?;
        write!(f, ", shape={:?}", self.shape())
    }
}

/// The values and the shape. An array of over 1,000 elements shows the ends of each axis.
impl<T: Element + fmt::Display, S: Storage> fmt::Display for ArrayBase<T, S> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.show(f, <T as fmt::Display>::fmt)
    }
}

/// The same, with the element type and the device.
impl<T: Element + fmt::Debug, S: Storage> fmt::Debug for ArrayBase<T, S> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.show(f, <T as fmt::Debug>::fmt)?;
        write!(f, ", {} on {}", std::any::type_name::<T>(), self.device())
    }
}
