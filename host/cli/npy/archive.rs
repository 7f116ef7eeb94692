//! `.npz` files.

use super::any::Any;
use super::read::{open, read};
use anyhow::{Context, Result, ensure};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::Path;
use warpwise::Device;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// The members whose names pass `is_wanted`. The others may hold anything.
pub fn load_archive(
    device: &Device,
    path: &Path,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<(String, Any)>> {
    open(path, |file, bytes| {
        ensure!(
            bytes.is_some(),
            "an .npz archive is read from its end, so it must be a regular file"
        );
        let mut archive = ZipArchive::new(BufReader::new(file)).context(
            "it is not an .npz archive, or it is truncated; an .npy file is given as NAME=FILE.npy",
        )?;
        let mut members = Vec::new();
        for index in 0..archive.len() {
            let name = archive.by_index_raw(index)?.name()?.into_owned();
            let name = name.strip_suffix(".npy").unwrap_or(&name);
            let mut load = || -> Result<Any> {
                let mut member = archive.by_index(index)?;
                let bytes = member.size();
                let array = read(device, &mut member, Some(bytes))?;
                // The checksum is compared at the end.
                io::copy(&mut member, &mut io::sink())?;
                Ok(array)
            };
            if is_wanted(name) {
                members
                    .push((name.into(), load().with_context(|| format!("its member `{name}`"))?));
            }
        }
        Ok(members)
    })
}

/// An archive with no compression, as `numpy.savez` writes. `write` writes one member as `.npy`.
pub fn write_archive<'a, T: 'a>(
    file: &mut dyn Write,
    members: impl Iterator<Item = (&'a String, &'a T)>,
    write: impl Fn(&T, &mut dyn Write) -> Result<()>,
) -> Result<()> {
    let mut archive = ZipWriter::new_stream(BufWriter::new(file));
    let options =
        SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
    for (name, member) in members {
        archive.start_file(format!("{name}.npy"), options)?;
        write(member, &mut archive)?;
    }
    Ok(archive.finish()?.flush()?)
}
