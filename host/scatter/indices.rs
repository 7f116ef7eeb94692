//! Arrays of indices, and their check.

use super::types::Index;
use crate::device::Buffer;
use crate::elementwise::{flat, recast};
use crate::geometry::Layout;
use crate::storage::Storage;
use crate::{
    Array, ArrayBase, Broadcast, Device, Element, Error, Grid, Launch, Result, View, ViewMut,
};
use std::sync::Arc;
use warpwise_gpu::__private::{Class, with_word};
use warpwise_gpu::kernels::scatter::{Bounds, check_indices, first_bad};

/// How a bad index is reported.
#[derive(Clone, Copy, PartialEq)]
pub enum Check {
    /// As an `Error::Index` from the call with this name, which waits.
    Wait(&'static str),
    /// As a kernel's failure.
    Queued,
}

/// Indices into `size` rows.
pub struct Indices<'a, I> {
    flat: View<'a, I>,
    size: usize,
}

impl<'a, I: Index> Indices<'a, I> {
    pub fn new(indices: &'a ArrayBase<I, impl Storage>, size: usize) -> Result<Self> {
        Ok(Self { flat: flat(indices)?, size })
    }

    pub fn device(&self) -> &Device {
        self.flat.device()
    }

    pub fn len(&self) -> usize {
        self.flat.len()
    }

    pub fn words<W: Element>(&self) -> Result<View<'a, W>> {
        recast(&self.flat)
    }

    /// The rows that an index of this type can name.
    pub fn reach(&self) -> usize {
        self.size.min(I::HIGHEST.cast::<usize>().saturating_add(1))
    }

    pub fn bounds(&self, width: usize) -> Bounds {
        let last = self.reach() as u64 - 1;
        let words_log = size_of::<I>() as u64 / 8;
        Bounds { last, width: width as u64, words_log }
    }

    /// Calls `launch` with a flag for its kernels to set on a bad index, and reports the first such
    /// index. With a `width` of 0 it launches nothing, but still checks the indices. `output` is the
    /// buffer that the kernels write.
    pub fn checking(
        &self,
        check: Check,
        width: usize,
        output: &Arc<Buffer>,
        launch: impl FnOnce(&mut Array<u32>) -> Result<()>,
    ) -> Result<()> {
        if let Check::Wait(call) = check {
            let reason = "it waits to check the indices, so use its `_queued` form";
            self.device().refuse_in_recording(call, reason)?;
        }
        if self.len() == 0 {
            return Ok(());
        }
        if check == Check::Queued {
            return self.queue_check(width, output, launch);
        }
        let launch = |flag| launch(&mut Array::new(flag, Layout::new::<u32>(&[1])?));
        if self.size == 0 {
            self.index_error(0)
        } else if width == 0 || self.device().run_with_flag(launch)? {
            self.find_bad()
        } else {
            Ok(())
        }
    }

    /// Queues `launch`, and then a kernel that fails if there was a bad index, and so poisons `output`.
    fn queue_check(
        &self,
        width: usize,
        output: &Arc<Buffer>,
        launch: impl FnOnce(&mut Array<u32>) -> Result<()>,
    ) -> Result<()> {
        if self.size == 0 {
            return Err(Error::Shape(format!("{} indices cannot go into 0 rows", self.len())));
        }
        let mut flag = self.device().zeros([1])?;
        if width == 0 { flag.fill(1) } else { launch(&mut flag) }?;
        let to_poison = ViewMut::<u8>::new(output.clone(), Layout::new::<u8>(&[0])?);
        let (is_signed, last) = (I::CLASS == Class::Signed, self.bounds(1).last);
        with_word!(const { size_of::<I>() }, W in [4: u32, _: u64] => {
            let arguments = (&flag, self.words::<W>()?, is_signed, last, self.size, to_poison);
            Launch::<(W,)>::launch(check_indices, Grid::threads(1), arguments)
        })
    }

    fn find_bad(&self) -> Result<()> {
        let mut first = self.device().full(usize::MAX, [1])?;
        let last = self.bounds(1).last;
        with_word!(const { size_of::<I>() }, W in [4: u32, _: u64] => {
            Broadcast::<(W,)>::for_each(first_bad, (self.words::<W>()?, last, &mut first))?;
        });
        match first.item()? {
            usize::MAX => Ok(()),
            position => self.index_error(position),
        }
    }

    fn index_error(&self, position: usize) -> Result<()> {
        let index = self.flat.slice(crate::s![position])?.item()?;
        let index = match I::CLASS {
            Class::Signed => index.cast::<i64>().into(),
            _ => index.cast::<u64>().into(),
        };
        Err(Error::Index { position, index, size: self.size })
    }
}
