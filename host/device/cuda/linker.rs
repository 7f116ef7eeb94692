//! Machine code for a kernel whose function has been cut into parts.
//!
//! When the driver loads PTX as a module, it allocates registers across all its functions, in a time
//! that grows much faster than their size. Its linker compiles each function alone.

use super::card::Card;
use super::driver::call;
use crate::Result;
use std::ptr::{null, null_mut};

/// From `CUjit_option` and `CUjitInputType`.
const MAX_REGISTERS: i32 = 0;
const INPUT_PTX: i32 = 1;

/// A cubin for `ptx`.
pub(super) fn link(card: &Card, mut ptx: Vec<u8>) -> Result<Vec<u8>> {
    let _entered = card.context.enter()?;
    ptx.push(0);
    // A part cannot see its kernel's block size. With this limit, any size fits.
    let (keys, mut values) = ([MAX_REGISTERS], [64]);
    let (mut link, mut cubin, mut bytes) = (null_mut(), null(), 0);
    // SAFETY: the text ends in a zero. It and the options outlive the link, which owns the cubin.
    unsafe {
        call!(cuLinkCreate_v2(1, keys.as_ptr(), values.as_mut_ptr(), &mut link))?;
        let (text, len, name) = (ptx.as_ptr(), ptx.len(), c"kernel".as_ptr());
        let result =
            call!(cuLinkAddData_v2(link, INPUT_PTX, text, len, name, 0, null(), null_mut()))
                .and_then(|()| call!(cuLinkComplete(link, &mut cubin, &mut bytes)))
                .map(|()| std::slice::from_raw_parts(cubin, bytes).to_vec());
        call!(cuLinkDestroy(link)).and(result)
    }
}
