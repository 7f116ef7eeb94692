//! Arrays as the kernels take them: contiguous, of rank 1, and of a type that has a kernel.

use crate::geometry::Layout;
use crate::storage::Storage;
use crate::{ArrayBase, Element, Result, Scalar, View};

/// The memory of a contiguous array as elements of `U`, which must divide it and be aligned in it.
/// The caller must already have the access, shared or mutable, that `New` gives.
pub fn recast<U: Element, New: Storage, T: Element>(
    array: &ArrayBase<T, impl Storage>,
) -> Result<ArrayBase<U, New>> {
    let count = |elements: usize| elements * size_of::<T>() / size_of::<U>();
    let layout = Layout::new::<U>(&[count(array.len())])?;
    let offset = count(array.layout.offset);
    Ok(ArrayBase::new(array.buffer.clone(), Layout { offset, ..layout }))
}

/// The elements in row-major order: a view if the array is contiguous, and else a copy.
pub fn flat<T: Element>(array: &ArrayBase<T, impl Storage>) -> Result<View<'_, T>> {
    if array.is_contiguous() { recast(array) } else { recast(&array.to_array()?) }
}

/// `array` as `U`: the same memory where the bits stay as they are, and otherwise a copy.
pub fn converted<T: Scalar, U: Scalar, New: Storage>(
    array: &ArrayBase<T, impl Storage>,
) -> Result<ArrayBase<U, New>> {
    match const { size_of::<T>() == size_of::<U>() && T::CLASS.is_float() == U::CLASS.is_float() } {
        true => Ok(array.retyped()),
        false => {
            let distinct = View::<T>::new(array.buffer.clone(), array.layout.clone().unstretched());
            Ok(distinct.cast::<U>()?.broadcast(array.shape())?.retyped())
        }
    }
}
