//! A histogram that compiled code counts as it computes the values, with no block in between.

use super::bind::{self, Trailer};
use super::compile::Table;
use super::pass::Pass;
use super::tuning::compiled::MOST_BINS;
use crate::device::Use;
use crate::scatter::Bins;
use crate::{Array, Float, Result};
use std::sync::atomic::Ordering::Relaxed;

/// Adds the pass's one node to `counts`, if the code for that is ready. Returns whether it was.
pub fn count<T: Float>(pass: &Pass, bins: &Bins, counts: &mut Array<u64>) -> Result<bool> {
    let Pass { formula, plan, bound } = pass;
    if !bound.device.is_gpu() || bins.count() > MOST_BINS || bound.shape.contains(&0) {
        return Ok(false);
    }
    let (edges, ruler) = bins.upload::<T>(&bound.device)?;
    let table = Table {
        counts: counts.address() as u64,
        edges: edges.address() as u64,
        bins: bins.count() as u32,
        edge_count: edges.len() as u32,
        ruler,
    };
    let trailer = Trailer {
        words: bytemuck::pod_collect_to_vec(&[table]),
        uses: [(edges.buffer.clone(), Use::Read), (counts.buffer.clone(), Use::Modify)]
            .into_iter()
            .collect(),
    };
    let batches = bind::batches(bound, &[], &trailer)?;
    let choose = |batch| plan.compiled.choose(&plan.schedule, batch, formula.compilation, None);
    let chosen = batches.iter().map(choose).collect::<Result<Vec<_>>>()?;
    if chosen.iter().any(Option::is_none) {
        return Ok(false);
    }
    for (batch, compiled) in batches.iter().zip(chosen.iter().flatten()) {
        compiled.run(batch, bins.count())?;
    }
    formula.shared.ran_compiled.store(true, Relaxed);
    Ok(true)
}
