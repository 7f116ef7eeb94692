//! Paths.

use std::path::Path;

/// The folder that `path` is in, which is `.` for a bare name.
pub fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
