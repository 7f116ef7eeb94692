//! From a file to an array.

use super::any::{Any, AnyOrComplex, Stored, Upload};
use super::chunk::CHUNK_BYTES;
use super::header::Header;
use crate::progress;
use anyhow::{Context, Result, bail};
use std::fs::File;
use std::io::Read;
use std::path::Path;
use warpwise::{Array, Device, s};

/// The most axes of a shape that a message repeats.
const MOST_SHOWN: usize = 8;

pub fn load(device: &Device, path: &Path) -> Result<Any> {
    open(path, |mut file, bytes| read(device, &mut file, bytes))
}

pub fn load_real_or_complex(device: &Device, path: &Path) -> Result<AnyOrComplex> {
    open(path, |mut file, bytes| {
        let data = Data::after_header(device, &mut file as &mut dyn Read, bytes)?;
        AnyOrComplex::read(data.header.dtype, data)
    })
}

/// The array in `reader`, which has this many bytes if that is known.
pub(super) fn read(device: &Device, reader: &mut dyn Read, bytes: Option<u64>) -> Result<Any> {
    let data = Data::after_header(device, reader, bytes)?;
    Any::read(data.header.dtype, data)
}

/// Has `read` read the file, and tells it the size. A pipe has none.
pub(super) fn open<T>(path: &Path, read: impl FnOnce(File, Option<u64>) -> Result<T>) -> Result<T> {
    let open_and_read = || {
        let file = File::open(path)?;
        let bytes = file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
        read(file, bytes)
    };
    let name = path.display();
    progress::during(&format!("reading {name}"), open_and_read)
        .with_context(|| format!("cannot read {name}"))
}

/// What follows a header, and its size if that is known.
struct Data<'a, R> {
    device: &'a Device,
    header: Header,
    reader: R,
    bytes: Option<u64>,
}

impl<R: Read> Upload for Data<'_, R> {
    fn upload<T: Stored>(mut self) -> Result<Array<T>> {
        let len = self.len()?;
        if let Some(has) = self.bytes.filter(|has| *has < (len * size_of::<T>()) as u64) {
            return self.truncated(has);
        }
        let flat = self.flat::<T>(len)?;
        let Header { mut shape, is_fortran_order, .. } = self.header;
        if !is_fortran_order {
            return Ok(flat.into_shape(shape)?);
        }
        shape.reverse();
        Ok(flat.into_shape(shape)?.t().to_array()?)
    }
}

impl<'a, R: Read> Data<'a, R> {
    fn after_header(device: &'a Device, mut reader: R, bytes: Option<u64>) -> Result<Self> {
        let (header, header_bytes) = Header::read(&mut reader)?;
        Ok(Self {
            device,
            header,
            reader,
            bytes: bytes.map(|all| all.saturating_sub(header_bytes)),
        })
    }

    /// The number of elements. The other axes must not overflow even if one is empty.
    fn len(&self) -> Result<usize> {
        let Header { dtype, shape, .. } = &self.header;
        match shape.iter().try_fold(dtype.bytes, |bytes, len| bytes.checked_mul(*len.max(&1))) {
            Some(bytes) if bytes <= isize::MAX as usize / 2 => Ok(shape.iter().product()),
            _ => bail!("the size of its shape {} overflows", shown(shape)),
        }
    }

    /// The elements in the order of the file.
    fn flat<T: Stored>(&mut self, len: usize) -> Result<Array<T>> {
        let step = CHUNK_BYTES / size_of::<T>();
        // Read the first chunk before allocating, so that a short pipe is reported as truncated.
        let first = self.chunk(0, len.min(step))?;
        if len <= step {
            return Ok(first);
        }
        let mut all = self.device.zeros([len])?;
        all.view_mut().slice(s![..step])?.assign(&first)?;
        drop(first);
        for start in (step..len).step_by(step) {
            let end = len.min(start + step);
            all.view_mut().slice(s![start..end])?.assign(&self.chunk::<T>(start, end - start)?)?;
        }
        Ok(all)
    }

    /// The next `len` elements, the first of which has index `start`.
    fn chunk<T: Stored>(&mut self, start: usize, len: usize) -> Result<Array<T>> {
        let size = size_of::<T>();
        let mut bytes = Vec::with_capacity(len * size);
        self.reader.by_ref().take((len * size) as u64).read_to_end(&mut bytes)?;
        if bytes.len() < len * size {
            return self.truncated((start * size + bytes.len()) as u64);
        }
        if !self.header.dtype.is_native() {
            bytes.chunks_exact_mut(size_of::<T::Real>()).for_each(<[u8]>::reverse);
        }
        if let Ok(values) = bytemuck::checked::try_cast_slice(&bytes) {
            return Ok(self.device.array(values, [len])?);
        }
        // The bytes are misaligned, or they are booleans: NumPy reads any byte but 0 as true.
        let read = bytemuck::checked::try_pod_read_unaligned::<T>;
        let element = |it| read(it).or_else(|_| read(&[1])).expect("only a `bool` can be invalid");
        let values: Vec<T> = bytes.chunks_exact(size).map(element).collect();
        Ok(self.device.array(&values, [len])?)
    }

    fn truncated<T>(&self, has: u64) -> Result<T> {
        let needed = self.len()? * self.header.dtype.bytes;
        let shape = shown(&self.header.shape);
        bail!("it is truncated: shape {shape} needs {needed} bytes of data, and it has {has}")
    }
}

fn shown(shape: &[usize]) -> String {
    match shape.len() {
        ..=MOST_SHOWN => format!("{shape:?}"),
        rank => format!("{:?} and {} more axes", &shape[..MOST_SHOWN], rank - MOST_SHOWN),
    }
}
