//! Builds the matrix of atomics.

fn main() -> Result<(), warpwise_build::Error> {
    warpwise_build::Builder::new("../matrix").checked(false).build()
}
