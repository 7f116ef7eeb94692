//! NumPy's `.npy` files.

use crate::progress;
use anyhow::{Context, Result, bail, ensure};
use npyz::{AutoSerialize, DType, Endianness, NpyHeader, Order, TypeChar, WriterBuilder};
use std::fs::{self, File};
use std::io::{BufReader, BufWriter, Read, Write};
use std::path::Path;
use warpwise::storage::Storage;
use warpwise::{Array, ArrayBase, Device, Scalar, f16};

macro_rules! arrays {
    ($($variant:ident($t:ty) = $kind:ident $size:literal,)*) => {
        /// A file's contents, on the device and row-major.
        pub enum Any {
            $($variant(Array<$t>),)*
        }

        fn read_data(device: &Device, header: &NpyHeader, data: Data) -> Result<Any> {
            let DType::Plain(dtype) = header.dtype() else {
                bail!("it holds records ({}), not numbers", header.dtype().descr());
            };
            let swapped = ![Endianness::Irrelevant, Endianness::of_machine()].contains(&dtype.endianness());
            match (dtype.type_char(), dtype.num_bytes()) {
                $((TypeChar::$kind, Some($size)) => upload(device, header, swapped, data).map(Any::$variant),)*
                (TypeChar::Object, _) => bail!("it is an object array, which holds pickles, not numbers"),
                (TypeChar::Complex, _) => bail!("it holds complex numbers: save `.real` and `.imag` apart"),
                (TypeChar::Float, _) => bail!("it holds long doubles: save it as float64"),
                _ => bail!("it holds `{dtype}`, not numbers or booleans"),
            }
        }
    };
}

arrays! {
    Bool(bool) = Bool 1,
    I8(i8) = Int 1,
    I16(i16) = Int 2,
    I32(i32) = Int 4,
    I64(i64) = Int 8,
    U8(u8) = Uint 1,
    U16(u16) = Uint 2,
    U32(u32) = Uint 4,
    U64(u64) = Uint 8,
    F16(f16) = Float 2,
    F32(f32) = Float 4,
    F64(f64) = Float 8,
}

/// Evaluates `$body` with `$array` as the typed array in an [`Any`].
macro_rules! with_array {
    ($any:expr, $array:ident => $body:expr) => {
        $crate::npy::with_array!(@ $any, $array, $body, Bool I8 I16 I32 I64 U8 U16 U32 U64 F16 F32 F64)
    };
    (@ $any:expr, $array:ident, $body:expr, $($variant:ident)*) => {
        match $any {
            $($crate::npy::Any::$variant($array) => $body,)*
        }
    };
}
pub(crate) use with_array;

/// What follows the header, and its size if that is known.
struct Data {
    reader: BufReader<File>,
    bytes: Option<u64>,
}

pub fn load(device: &Device, path: &Path) -> Result<Any> {
    let read = || {
        let file = File::open(path)?;
        let file_bytes = file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
        let mut reader = BufReader::new(file);
        let (header, header_bytes) = read_header(&mut reader)?;
        let bytes = file_bytes.map(|all| all.saturating_sub(header_bytes));
        read_data(device, &header, Data { reader, bytes })
    };
    let name = path.display();
    progress::during(&format!("reading {name}"), read)
        .with_context(|| format!("cannot read {name}"))
}

/// The header, and the bytes that it takes. `npyz` allocates whatever length a file claims, and
/// its time doubles with each level of brackets, so it sees only what passes here.
fn read_header(reader: &mut BufReader<File>) -> Result<(NpyHeader, u64)> {
    const LONGEST: u64 = 1 << 20;
    const DEEPEST: usize = 8;
    let mut head = Vec::new();
    reader.take(12).read_to_end(&mut head)?;
    let (start, claimed): (u64, u64) = match head[..] {
        [] => bail!("it is empty"),
        [b'P', b'K', ..] => bail!("it is an .npz archive: save one array with `numpy.save`"),
        [0x93, _, _, _, _, _, ..2, _, a, b, _, _] => (10, u16::from_le_bytes([a, b]).into()),
        [0x93, _, _, _, _, _, _, _, a, b, c, d] => (12, u32::from_le_bytes([a, b, c, d]).into()),
        [0x93, ..] => bail!("it is truncated inside its header"),
        _ => bail!("it is not an .npy file"),
    };
    ensure!(claimed <= LONGEST, "its header claims to be {claimed} bytes long");
    let len = start + claimed;
    reader.take(len.saturating_sub(12)).read_to_end(&mut head)?;
    ensure!(head.len() as u64 >= len, "it is truncated inside its header");
    let mut depth = 0_usize;
    for byte in &head[start as usize..] {
        depth += usize::from(b"([{".contains(byte));
        depth = depth.saturating_sub(b")]}".contains(byte).into());
        ensure!(depth <= DEEPEST, "its header is deeply nested: it holds records, or is damaged");
    }
    Ok((NpyHeader::from_reader(&head[..]).context("its header is damaged")?, len))
}

fn upload<T: Scalar>(
    device: &Device,
    header: &NpyHeader,
    swapped: bool,
    data: Data,
) -> Result<Array<T>> {
    let mut shape: Vec<usize> = header.shape().iter().map(|&len| len as usize).collect();
    let needed = shape.iter().try_fold(size_of::<T>(), |bytes, len| bytes.checked_mul(*len));
    let needed = needed.with_context(|| format!("the size of its shape {shape:?} overflows"))?;
    let short = |has: u64| {
        format!("it is truncated: shape {shape:?} needs {needed} bytes of data, and it has {has}")
    };
    if let Some(all) = data.bytes.filter(|all| *all < needed as u64) {
        bail!(short(all));
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(if data.bytes.is_some() { needed } else { 0 })?;
    data.reader.take(needed as u64).read_to_end(&mut bytes)?;
    ensure!(bytes.len() == needed, short(bytes.len() as u64));

    let element = |bytes: &mut [u8]| {
        if swapped {
            bytes.reverse();
        }
        // Only a boolean can be invalid, and NumPy reads any byte but 0 as true.
        bytemuck::checked::try_pod_read_unaligned(bytes).unwrap_or(true.cast::<T>())
    };
    let values: Vec<T> = bytes.chunks_exact_mut(size_of::<T>()).map(element).collect();
    drop(bytes);
    if header.order() == Order::C {
        return Ok(device.array(&values, shape)?);
    }
    shape.reverse();
    Ok(device.array(&values, shape)?.t().to_array()?)
}

/// Writes the file whole or not at all: on failure, what was at `path` is as it was.
pub fn save<T: Scalar + AutoSerialize>(
    array: &ArrayBase<T, impl Storage>,
    path: &Path,
) -> Result<()> {
    let values = progress::during("computing", || array.to_vec())?;
    let shape: Vec<_> = array.shape().iter().map(|&len| len as u64).collect();
    let write = |file: &File| -> Result<()> {
        let mut buffered = BufWriter::new(file);
        let options = npyz::WriteOptions::new().default_dtype().shape(&shape);
        let mut writer = options.writer(&mut buffered).begin_nd()?;
        writer.extend(values.iter().copied())?;
        writer.finish()?;
        Ok(buffered.flush()?)
    };
    let name = path.display();
    progress::during(&format!("writing {name}"), || replace(path, write))
        .with_context(|| format!("cannot write {name}"))
}

fn replace(path: &Path, write: impl Fn(&File) -> Result<()>) -> Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|it| !it.is_file()) {
        // A pipe or a device cannot be replaced, and holds nothing to lose.
        return write(&File::options().write(true).open(path)?);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let create = |path: &Path| File::create_new(path);
    let draft =
        tempfile::Builder::new().make_in(path.parent().context("it is no file")?, create)?;
    write(draft.as_file())?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}
