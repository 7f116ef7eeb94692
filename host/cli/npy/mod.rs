//! NumPy's `.npy` files: a header that gives the type and the shape, and then the elements. An `.npz` file
//! is a ZIP archive of those.

mod any;
mod archive;
mod chunk;
mod dtype;
mod header;
mod literal;
mod read;
mod write;

pub(crate) use any::with_array;
pub use any::{Any, AnyOrComplex, Stored};
pub use archive::{load_archive, write_archive};
pub use read::{load, load_real_or_complex};
pub use write::{save, save_with, write};
