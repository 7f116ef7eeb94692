//! The tests that need a device. Each runs on every device present.

mod support;

warpwise::include_kernels!("test-kernels");
warpwise::include_kernels!("test-matrix");
warpwise::include_kernels!("test-misuse");
