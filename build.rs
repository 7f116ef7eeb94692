//! Builds the kernels of `gpu/` to PTX, when the `cuda` feature is on.

fn main() -> anyhow::Result<()> {
    let cuda = cfg!(feature = "cuda");
    // The build scripts of applications follow this.
    println!("cargo::metadata=cuda={cuda}");
    let gpu = std::env::var("DEP_WARPWISE_GPU_ROOT")?;
    Ok(warpwise_build::Builder::new(gpu).feature("kernels").cuda(cuda).build()?)
}
