//! Builds the matrix of atomics, and the kernels of the command.

fn main() -> Result<(), warpwise_build::Error> {
    warpwise_build::Builder::new("../../checks").build()?;
    warpwise_build::Builder::new("../matrix").checked(false).build()
}
