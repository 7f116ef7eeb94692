//! Finding what an output path refers to, and writing to it.

#[cfg(unix)]
use super::descriptor;
use super::draft;
use super::paths::folder;
use anyhow::{Context, Result, bail, ensure};
use std::fmt;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

/// The most symbolic links that are followed, as on Linux.
const MOST_LINKS: usize = 40;

pub struct Output {
    /// As the user gave it.
    path: PathBuf,
    target: Target,
}

enum Target {
    /// A file that was open when the command started. The result goes after what it holds.
    Open(File),
    /// A pipe or a device, which cannot be replaced and holds nothing to lose.
    Stream(PathBuf),
    /// A regular file, or nothing yet. The path is not a symbolic link.
    File(PathBuf),
}

impl Output {
    /// Call this before the command opens any file, so that `/dev/fd/N` cannot be one of its own.
    pub fn new(path: &Path) -> Result<Self> {
        let target = match path == Path::new("-") {
            true => standard_output().map(Target::Open).map_err(Into::into),
            false => Target::of(path),
        };
        let target = target.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { path: path.into(), target })
    }

    /// A regular file gets all that `write` writes, or else stays as it was.
    pub fn write(&self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        match &self.target {
            Target::Open(file) => {
                let mut file = file;
                if file.metadata().is_ok_and(|it| it.is_file()) {
                    file.seek(SeekFrom::End(0))?;
                }
                #[cfg(unix)]
                let mut file = descriptor::Blocking(file);
                write(&mut file)
            }
            Target::Stream(path) => write(&mut File::options().write(true).open(path)?),
            Target::File(path) => draft::replace(path, write),
        }
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.path == Path::new("-") {
            true => f.write_str("standard output"),
            false => self.path.display().fmt(f),
        }
    }
}

impl Target {
    /// Follows links one at a time, because one may dangle or stand for an open file.
    fn of(path: &Path) -> Result<Self> {
        let mut path = path.to_owned();
        for _ in 0..=MOST_LINKS {
            #[cfg(unix)]
            if let Some(file) = descriptor::named_by(&path) {
                return Ok(Self::Open(file?));
            }
            match fs::symlink_metadata(&path) {
                Ok(found) if found.is_symlink() => {
                    // The system may forbid following another user's link in a shared folder.
                    ensure!(!fs::metadata(&path).is_err_and(is_denied), "permission is denied");
                    path = folder(&path).join(fs::read_link(&path)?);
                }
                Ok(found) if found.is_dir() => bail!("it is a directory"),
                Ok(found) if found.is_file() => {
                    ensure!(!is_read_only(&path, &found), "it is read-only");
                    return Ok(Self::File(path));
                }
                Ok(_) => return Ok(Self::Stream(path)),
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    // Its folder must exist.
                    fs::metadata(folder(&path))?;
                    return Ok(Self::File(path));
                }
                // Windows has no metadata for a device such as `NUL`.
                Err(_) if cfg!(windows) => return Ok(Self::Stream(path)),
                Err(error) => return Err(error.into()),
            }
        }
        bail!("it has too many levels of symbolic links")
    }
}

/// A rename would replace even a file that may not be written, so try opening it for writing. The
/// permission bits are checked too, because root can open any file.
fn is_read_only(path: &Path, metadata: &fs::Metadata) -> bool {
    metadata.permissions().readonly()
        || File::options().write(true).open(path).is_err_and(is_denied)
}

fn is_denied(error: io::Error) -> bool {
    error.kind() == ErrorKind::PermissionDenied
}

fn standard_output() -> io::Result<File> {
    #[cfg(unix)]
    let copy = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned();
    #[cfg(windows)]
    let copy = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned();
    copy.map(File::from)
}
