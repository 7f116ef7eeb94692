//! From an array to a file.

use super::any::Stored;
use super::chunk::CHUNK_BYTES;
use super::dtype::Dtype;
use super::header::Header;
use crate::output::Output;
use crate::progress;
use anyhow::{Context, Result};
use std::io::Write;
use warpwise::{Array, Device, s};

pub fn save<T: Stored>(array: &Array<T>, output: &Output) -> Result<()> {
    save_with(array.device(), output, |file| write(array, file))
}

/// Has `write` write the output, once the device's work is done. Nothing is written if that has failed.
pub fn save_with(
    device: &Device,
    output: &Output,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    progress::during("computing", || device.synchronize())?;
    progress::during(&format!("writing {output}"), || output.write(write))
        .with_context(|| format!("cannot write {output}"))
}

pub fn write<T: Stored>(array: &Array<T>, file: &mut dyn Write) -> Result<()> {
    let dtype = Dtype::native(T::KIND, size_of::<T>());
    file.write_all(
        &Header { dtype, is_fortran_order: false, shape: array.shape().into() }.to_bytes()?,
    )?;
    let flat = array.reshape([array.len()])?;
    let step = CHUNK_BYTES / size_of::<T>();
    for start in (0..flat.len()).step_by(step) {
        let values = flat.slice(s![start..flat.len().min(start + step)])?.to_vec()?;
        file.write_all(bytemuck::cast_slice(&values))?;
    }
    Ok(())
}
