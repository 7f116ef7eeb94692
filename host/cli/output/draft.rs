//! Replacing a file whole or not at all, and leaving no temporary file.
//!
//! The contents go into a draft, a temporary file in the same folder, which is then renamed. On
//! Linux the draft has no name until it is complete, so it vanishes however the process ends. While
//! a draft does have a name, termination signals are deferred until it is renamed or removed.

use super::paths::folder;
use super::signals::Deferral;
use anyhow::Result;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

pub fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    #[cfg(target_os = "linux")]
    if let Ok(mut draft) = unnamed::create(folder(path)) {
        keep_permissions(path, &draft)?;
        write(&mut draft)?;
        draft.sync_all()?;
        // Naming it takes `/proc` and hard links, which a system may lack.
        return unnamed::publish(&draft, path).or_else(|_| {
            io::Seek::rewind(&mut draft)?;
            replace_by_name(path, |copy| Ok(io::copy(&mut draft, copy).map(drop)?))
        });
    }
    replace_by_name(path, write)
}

fn replace_by_name(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    // Declared first, so that a deferred signal is raised only after the draft is removed.
    let signals = Deferral::start();
    let draft = tempfile::Builder::new().make_in(folder(path), |name| File::create_new(name))?;
    keep_permissions(path, draft.as_file())?;
    write(&mut UntilSignal { file: draft.as_file(), signals: &signals })?;
    draft.as_file().sync_all()?;
    signals.check()?;
    draft.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}

fn keep_permissions(path: &Path, draft: &File) -> io::Result<()> {
    fs::metadata(path).map_or(Ok(()), |existing| draft.set_permissions(existing.permissions()))
}

/// A file whose writes fail once a signal is pending.
struct UntilSignal<'a> {
    file: &'a File,
    signals: &'a Deferral,
}

impl Write for UntilSignal<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.signals.check()?;
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

#[cfg(target_os = "linux")]
mod unnamed {
    use super::{Deferral, File, Path, folder, io};
    use std::ffi::CString;
    use std::os::fd::AsRawFd;
    use std::os::unix::{ffi::OsStrExt, fs::OpenOptionsExt};

    /// Fails on a file system that does not support `O_TMPFILE`.
    pub fn create(folder: &Path) -> io::Result<File> {
        File::options().read(true).write(true).custom_flags(libc::O_TMPFILE).open(folder)
    }

    pub fn publish(draft: &File, path: &Path) -> io::Result<()> {
        match link(draft, path) {
            // A link cannot replace a file, so that takes a temporary name for a moment.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                let _signals = Deferral::start();
                let named = tempfile::Builder::new().make_in(folder(path), |it| link(draft, it))?;
                named.persist(path).map_err(|failure| failure.error)
            }
            result => result,
        }
    }

    fn link(draft: &File, name: &Path) -> io::Result<()> {
        let from = CString::new(format!("/proc/self/fd/{}", draft.as_raw_fd()))?;
        let to = CString::new(name.as_os_str().as_bytes())?;
        let (here, follow) = (libc::AT_FDCWD, libc::AT_SYMLINK_FOLLOW);
        // SAFETY: both strings end in a zero, and outlive the call.
        match unsafe { libc::linkat(here, from.as_ptr(), here, to.as_ptr(), follow) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use std::os::unix::process::ExitStatusExt;
    use std::process::Command;

    /// The test runs itself again, and that process gets a signal half-way through a draft.
    #[test]
    fn a_signal_removes_a_named_draft_unless_it_is_ignored() {
        const PATH: &str = "WARPWISE_TEST_DRAFT";
        if let Some(path) = std::env::var_os(PATH) {
            let write = |file: &mut dyn Write| {
                file.write_all(b"ne")?;
                // SAFETY: the call touches no memory.
                unsafe { libc::raise(libc::SIGTERM) };
                Ok(file.write_all(b"w")?)
            };
            return replace_by_name(Path::new(&path), write).unwrap();
        }
        for (trap, signal, contents) in [("-", Some(libc::SIGTERM), "old"), ("''", None, "new")] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("out");
            fs::write(&path, "old").unwrap();
            let script = format!("trap {trap} TERM; exec \"$0\" a_signal_removes_a_named_draft");
            let mut child = Command::new("sh");
            child.args(["-c", &script]).arg(std::env::current_exe().unwrap()).env(PATH, &path);
            assert_eq!(child.output().unwrap().status.signal(), signal);
            assert_eq!(fs::read_to_string(&path).unwrap(), contents);
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        }
    }
}
