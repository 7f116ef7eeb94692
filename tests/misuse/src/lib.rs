//! Kernels.
#![no_std]
use warpwise_gpu as _;
