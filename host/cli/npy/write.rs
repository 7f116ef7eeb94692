//! From an array to a file.

use super::any::Stored;
use super::chunk::CHUNK_BYTES;
use super::dtype::Dtype;
use super::header::Header;
use crate::output::Output;
use crate::progress;
use anyhow::{Context, Result};
use std::io::Write;
use warpwise::{Array, s};

pub fn save<T: Stored>(array: &Array<T>, output: &Output) -> Result<()> {
    let flat = array.reshape([array.len()])?;
    let step = CHUNK_BYTES / size_of::<T>();
    let chunk = |start: usize| flat.slice(s![start..flat.len().min(start + step)])?.to_vec();
    // This waits for the result, so nothing is written if the work has failed.
    let first = progress::during("computing", || chunk(0))?;
    let dtype = Dtype::native(T::KIND, size_of::<T>());
    let header = Header { dtype, is_fortran_order: false, shape: array.shape().into() };
    let write = |file: &mut dyn Write| {
        file.write_all(&header.to_bytes()?)?;
        let rest = (step..flat.len()).step_by(step).map(chunk);
        for values in std::iter::once(Ok(first)).chain(rest) {
            file.write_all(bytemuck::cast_slice(&values?))?;
        }
        Ok(())
    };
    progress::during(&format!("writing {output}"), || output.write(write))
        .with_context(|| format!("cannot write {output}"))
}
