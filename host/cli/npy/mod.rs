//! NumPy's `.npy` files: a header that gives the type and the shape, and then the elements.

mod any;
mod chunk;
mod dtype;
mod header;
mod literal;
mod read;
mod write;

pub(crate) use any::with_array;
pub use any::{Any, Stored};
pub use read::load;
pub use write::save;
