//! Builds the textbook kernels.

fn main() -> Result<(), warpwise_build::Error> {
    warpwise_build::Builder::new("kernels").build()
}
