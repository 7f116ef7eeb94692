//! The shapes of the rows that indices name.

use crate::{Error, Result};

/// The kernels count columns in 32 bits.
const LONGEST_ROW: usize = 1 << 31;

/// The number of rows in an array of this shape, and the shape of each.
pub fn rows_of(shape: &[usize]) -> Result<(usize, &[usize])> {
    let none = || Error::Shape("an array of shape [] has no rows to index".into());
    shape.split_first().map(|(size, row)| (*size, row)).ok_or_else(none)
}

/// The shape of the row of values that goes with each index.
pub fn row_shape<'a>(indices: &[usize], values: &'a [usize]) -> Result<&'a [usize]> {
    values.strip_prefix(indices).ok_or_else(|| {
        Error::Shape(format!(
            "values of shape {values:?} do not match indices of shape {indices:?}: \
             there must be one value, or one row, for each index"
        ))
    })
}

/// The numbers in a row of this shape, where each element has `parts` of them.
pub fn row_width(row: &[usize], parts: usize) -> Result<usize> {
    let width = row.iter().product::<usize>() * parts;
    if width > LONGEST_ROW {
        let most = LONGEST_ROW / parts;
        let why = format!("a row may have {most} elements, and shape {row:?} has more");
        return Err(Error::Shape(why));
    }
    Ok(width)
}
