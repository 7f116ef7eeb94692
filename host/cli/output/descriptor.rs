//! Paths that stand for an open file, such as `/dev/fd/3` and `/proc/self/fd/1`.

use super::paths::folder;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::path::Path;

/// The open file that `path` itself stands for, if it is such a path.
pub fn named_by(path: &Path) -> Option<io::Result<File>> {
    let descriptor: RawFd = path.file_name()?.to_str()?.parse().ok()?;
    let folder = fs::canonicalize(folder(path)).ok()?;
    if folder == Path::new("/dev/fd") {
        return Some(duplicate(descriptor));
    }
    if !(folder.starts_with("/proc") && folder.ends_with("fd")) {
        return None;
    }
    Some(match fs::canonicalize("/proc/self").is_ok_and(|own| folder.starts_with(own)) {
        true => duplicate(descriptor),
        // Another process's descriptor cannot be shared, but its file can be opened again.
        false => File::options().append(true).open(path),
    })
}

/// The copy shares the descriptor's position, so what the caller writes later follows the result.
fn duplicate(descriptor: RawFd) -> io::Result<File> {
    // SAFETY: the call touches no memory, and fails if the descriptor is not open.
    match unsafe { libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 0) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the copy is new, so nothing else owns it.
        copy => Ok(unsafe { File::from_raw_fd(copy) }),
    }
}

/// Waits for room in a file that its owner may have made non-blocking. A copy of a descriptor
/// shares that setting, so it cannot be turned off.
pub struct Blocking<'a>(pub &'a File);

impl Write for Blocking<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match self.0.write(bytes) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    let fd = self.0.as_raw_fd();
                    let mut wanted = libc::pollfd { fd, events: libc::POLLOUT, revents: 0 };
                    // SAFETY: the pointer is to one local. The next write reports any error.
                    unsafe { libc::poll(&mut wanted, 1, -1) };
                }
                result => return result,
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
