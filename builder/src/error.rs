//! The builder's error.

use std::fmt;
use std::path::Path;

/// Why a build failed, with the fix where there is one.
///
/// ```
/// // This is no build script.
/// let error = warpwise_build::Builder::new("kernels").build().unwrap_err();
/// assert!(error.to_string().ends_with("call the builder from a build script"));
/// ```
pub struct Error(pub(crate) String);

pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Prints as `Display` does, because a failed `main` prints this.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// Names the file in an error about it.
pub trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: fmt::Display> At<T> for std::result::Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| Error(format!("{}: {error}", path.display())))
    }
}
