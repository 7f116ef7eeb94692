//! Turning arrays into kernel parameters, and noting what the launch needs for them.

use crate::device::{Use, Uses};
use crate::geometry::Operand;
use crate::storage::{Storage, Writable};
use crate::{ArrayBase, Device, Element, Error, Result};
use smallvec::SmallVec;
use std::marker::PhantomData;
use warpwise_gpu::__private::{SHARED_ALIGN, Sink, Slice, Source, Track};

/// The device, buffers, shared memory and operands of one call's arguments. No other crate can name
/// it, which seals the traits that take one.
pub struct Binder {
    device: Option<Device>,
    pub(crate) uses: Uses,
    /// The shared memory given out so far, in bytes.
    pub(crate) shared: usize,
    /// The element operands of a broadcast, in order. A plain scalar is `None`.
    pub(crate) inputs: SmallVec<[Option<Operand>; 3]>,
    pub(crate) outputs: SmallVec<[Operand; 1]>,
}

impl Binder {
    pub(crate) fn new(device: Option<Device>, shared: usize) -> Self {
        Self {
            device,
            uses: Uses::new(),
            shared,
            inputs: SmallVec::new(),
            outputs: SmallVec::new(),
        }
    }

    /// The device of the arrays. If there is none, the error suggests the method `instead`.
    pub(crate) fn device(&self, instead: &str) -> Result<&Device> {
        let why = || format!("no argument is an array, so there is no device: use `{instead}`");
        self.device.as_ref().ok_or_else(|| Error::Invalid(why()))
    }

    /// The element operands in the kernel's order.
    pub(crate) fn operands(&self) -> impl Iterator<Item = Option<&Operand>> + Clone {
        self.outputs.iter().map(Some).chain(self.inputs.iter().map(Option::as_ref))
    }

    /// Notes that the call uses `array`, which must be on the same device as the others.
    fn add_use<T: Element, S: Storage>(&mut self, array: &ArrayBase<T, S>, how: Use) -> Result<()> {
        let theirs = array.device();
        let ours = self.device.get_or_insert_with(|| theirs.clone());
        if theirs != ours {
            let (first, second) = (ours.to_string(), theirs.to_string());
            let second = if first == second { "another opening of it".into() } else { second };
            return Err(Error::Invalid(format!(
                "arrays are on different devices, {first} and {second}: move one with `to_device`"
            )));
        }
        self.uses.push((array.buffer.clone(), how));
        Ok(())
    }

    fn operand<T: Element, S: Storage>(
        &mut self,
        array: &ArrayBase<T, S>,
        how: Use,
    ) -> Result<Operand> {
        self.add_use(array, how)?;
        Ok(Operand {
            address: array.address(),
            element_bytes: size_of::<T>(),
            layout: array.layout.clone(),
        })
    }

    pub(crate) fn source<T: Element, S: Storage>(
        &mut self,
        array: &ArrayBase<T, S>,
    ) -> Result<Source<T>> {
        let operand = self.operand(array, Use::Read)?;
        self.inputs.push(Some(operand));
        Ok(Source { track: Track::default(), constant: T::zeroed() })
    }

    pub(super) fn sink<T: Element, S: Writable>(
        &mut self,
        array: &ArrayBase<T, S>,
    ) -> Result<Sink<T>> {
        let whole = array.len() * size_of::<T>() == array.buffer.bytes;
        let operand = self.operand(array, if whole { Use::Overwrite } else { Use::Modify })?;
        self.outputs.push(operand);
        Ok(Sink { track: Track::default(), element: PhantomData })
    }

    pub(super) fn slice<X, T: Element, S: Storage>(
        &mut self,
        array: &ArrayBase<T, S>,
        how: Use,
    ) -> Result<Slice<X>> {
        if !array.is_contiguous() {
            return Err(Error::Shape(format!(
                "a slice parameter needs a contiguous array, not shape {:?} with strides {:?}: \
                 copy it with `to_array`",
                array.shape(),
                array.strides()
            )));
        }
        self.add_use(array, how)?;
        Ok(Slice { address: array.address(), len: array.len(), item: PhantomData })
    }

    /// Allocates `len` cells of shared memory.
    pub(super) fn shared<X>(&mut self, len: usize) -> Result<Slice<X>> {
        const { assert!(align_of::<X>() <= SHARED_ALIGN, "shared cells may be aligned to at most 16") };
        let bytes = len.checked_mul(size_of::<X>());
        let bytes = bytes.and_then(|bytes| bytes.checked_next_multiple_of(SHARED_ALIGN));
        let address = self.shared;
        // Too much is refused at the launch, which knows the limit.
        self.shared = address.saturating_add(bytes.unwrap_or(usize::MAX));
        Ok(Slice { address, len, item: PhantomData })
    }
}
