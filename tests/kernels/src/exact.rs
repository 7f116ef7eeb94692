//! Additions into exact sums.

use warpwise_gpu::prelude::*;

#[broadcast]
pub fn add_exactly(cell: usize, value: f64, sums: &[Atomic<ExactSum<4>>]) {
    atomic!(sums[cell] += value); // <- exact
}

/// The other operands, on a tensor. Each thread adds 1.75.
#[kernel]
pub fn mix_exactly(sums: &Tensor<Atomic<ExactSum<4>>, 1>) {
    sums[[0]].add(3);
    sums[[0]].sub(1.5_f32);
    sums[[0]].scope(scope::System).order(Release).add(f16::from_f32(0.25));
}

#[broadcast]
pub fn merge_exactly(total: ExactSum<4>, sums: &[Atomic<ExactSum<4>>]) {
    sums[0].add(total);
}
