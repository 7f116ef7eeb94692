//! Builds the library's kernels to PTX when the `cuda` feature is on, and with `cli` the command's.

use std::env;
use warpwise_build::Builder;

fn main() -> anyhow::Result<()> {
    let cuda = cfg!(feature = "cuda");
    // The build scripts of applications follow this.
    println!("cargo::metadata=cuda={cuda}");
    Builder::new(env::var("DEP_WARPWISE_GPU_ROOT")?).feature("kernels").cuda(cuda).build()?;
    if cfg!(feature = "cli") {
        Builder::new(env::var("DEP_WARPWISE_CHECKS_ROOT")?).cuda(cuda).build()?;
    }
    Ok(())
}
