//! Builds the tests' own kernels.

use warpwise_build::{Builder, Error};

fn main() -> Result<(), Error> {
    Builder::new("kernels").build()?;
    // These are wrong on purpose, and only checked mode keeps them from hanging a GPU.
    Builder::new("misuse").checked(true).build()
}
