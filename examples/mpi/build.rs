//! Builds the kernels, which are those of the other examples.

fn main() -> Result<(), warpwise_build::Error> {
    warpwise_build::Builder::new("../gallery/kernels").build()
}
