//! Builds the textbook kernels, and those of the examples.

fn main() -> Result<(), warpwise_build::Error> {
    warpwise_build::Builder::new("../../examples/gallery/kernels").build()?;
    warpwise_build::Builder::new("kernels").build()
}
