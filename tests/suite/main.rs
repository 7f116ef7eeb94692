//! The tests that need a device. Each runs on every device present.

mod arrays;
mod atomics;
mod barriers;
mod broadcast;
mod complex;
mod contention;
mod cpu_device;
mod faults;
mod filter;
mod formula;
mod fused;
mod interop;
mod maths;
mod misuse;
mod moments;
mod own_maths;
mod printing;
mod races;
mod random;
mod reduce;
mod replay;
mod safety;
mod scan;
mod scatter;
mod shaped;
mod shared_entries;
mod sort;
mod support;
mod traits;
mod transfers;
mod views;

warpwise::include_kernels!("warpwise-checks");
warpwise::include_kernels!("test-kernels");
warpwise::include_kernels!("test-misuse");
