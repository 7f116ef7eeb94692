//! What a recording is made of.

use super::cell_array::CellArray;
use super::code::{Code, Geometry};
use crate::error::Locator;
use std::mem::MaybeUninit;
use warpwise_gpu::__private::Report;

pub(super) enum Step {
    Zero { address: usize, bytes: usize },
    Launch(Box<Launch>),
}

/// A launch that has passed its checks.
pub(super) struct Launch {
    pub code: Code,
    pub geometry: Geometry,
    /// A copy of the kernel's `Packet`, in words of its largest alignment.
    packet: Box<[MaybeUninit<u128>]>,
    arguments_offset: usize,
    pub arrays: Vec<CellArray>,
    pub locator: Option<Locator>,
    /// A kernel that was compiled at run time, to launch in place of `code`.
    #[cfg(feature = "cuda")]
    pub piece: Option<std::sync::Arc<dyn std::any::Any + Send + Sync>>,
}

impl Launch {
    /// # Safety
    /// `packet` points to `bytes` bytes of a `Packet`, and `arguments` to the arguments in it.
    pub unsafe fn new(
        code: Code,
        geometry: Geometry,
        (packet, bytes): (*const Report, usize),
        arguments: *const (),
    ) -> Box<Self> {
        let mut copy = Box::new_uninit_slice(bytes.div_ceil(size_of::<u128>()));
        // SAFETY: the caller's promise, and the copy is at least as long.
        unsafe { packet.cast::<u8>().copy_to_nonoverlapping(copy.as_mut_ptr().cast(), bytes) };
        Box::new(Self {
            code,
            geometry,
            packet: copy,
            arguments_offset: arguments.addr() - packet.addr(),
            arrays: Vec::new(),
            locator: None,
            #[cfg(feature = "cuda")]
            piece: None,
        })
    }

    #[cfg(feature = "cuda")]
    pub fn packet(&mut self) -> *mut Report {
        self.packet.as_mut_ptr().cast()
    }

    pub fn arguments(&self) -> *const () {
        self.packet.as_ptr().wrapping_byte_add(self.arguments_offset).cast()
    }
}
