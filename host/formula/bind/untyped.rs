//! An array without its element type, so that evaluation is not generic.

use crate::device::Buffer;
use crate::geometry::{Layout, Operand};
use crate::storage::Storage;
use crate::{ArrayBase, Scalar};
use std::sync::Arc;

pub struct Untyped {
    pub buffer: Arc<Buffer>,
    /// Where the elements are in the buffer.
    pub elements: Operand,
}

impl Clone for Untyped {
    fn clone(&self) -> Self {
        let elements = Operand { layout: self.elements.layout.clone(), ..self.elements };
        Self { buffer: self.buffer.clone(), elements }
    }
}

impl Untyped {
    pub fn of<T: Scalar>(array: &ArrayBase<T, impl Storage>) -> Self {
        let layout = array.layout.clone();
        let elements = Operand { address: array.address(), element_bytes: size_of::<T>(), layout };
        Self { buffer: array.buffer.clone(), elements }
    }

    pub fn layout(&self) -> &Layout {
        &self.elements.layout
    }

    /// Other elements of the same buffer.
    pub fn with_layout(&self, layout: Layout) -> Self {
        let element_bytes = self.elements.element_bytes;
        let address = self.buffer.address + layout.offset * element_bytes;
        Self { buffer: self.buffer.clone(), elements: Operand { address, element_bytes, layout } }
    }
}
