//! Builds the tests' own kernels.

use warpwise_build::{Builder, Error};

fn main() -> Result<(), Error> {
    // Without `has_gpu`, the tests that need a GPU are ignored. A bundle runs them all the same.
    println!("cargo::rustc-check-cfg=cfg(has_gpu)");
    println!("cargo::rerun-if-env-changed=WARPWISE_REQUIRE_GPU");
    let is_required = std::env::var("WARPWISE_REQUIRE_GPU").is_ok_and(|value| value == "1");
    // The second is how WSL shows a GPU.
    let is_present =
        ["/dev/nvidiactl", "/dev/dxg"].iter().any(|it| std::path::Path::new(it).exists());
    if is_required || cfg!(feature = "cuda") && is_present {
        println!("cargo::rustc-cfg=has_gpu");
    }
    Builder::new("kernels").build()?;
    Builder::new("../checks").build()?;
    // These are wrong on purpose, and only checked mode keeps them from hanging a GPU.
    Builder::new("misuse").checked(true).build()
}
