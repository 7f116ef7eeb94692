//! `CpuOptions::compare_seeds`.

use crate::support::*;
use warpwise::gpu::prelude::*;
use warpwise::prelude::*;
use warpwise::{CpuOptions, Error, Result};

/// The order in which the threads ran, after 100 zeros.
#[kernel]
fn queues(thread: Thread, next: &[Atomic<usize>], order: &[Cell<usize>]) {
    order[100 + next[0].fetch_add(1)].set(thread.index());
}

fn order(device: &Device) -> Result<Vec<usize>> {
    let mut order = device.zeros([228])?;
    queues.launch(Grid::blocks(4, 32), (&mut device.zeros([1])?, &mut order))?;
    order.to_vec()
}

#[test]
fn a_difference_gives_a_seed_that_replays_it() -> Result<()> {
    let options = CpuOptions::default();
    let Err(Error::Seed { seed, reason, .. }) = options.compare_seeds(5..9, order) else {
        panic!()
    };
    let [first, replayed] =
        [5, seed].map(|seed| order(&Device::cpu_with(options.seed(seed))).unwrap());
    assert_eq!(seed, 6);
    for result in [first, replayed] {
        assert!(reason.contains(&format!("0, {}, {}, ", result[100], result[101])), "{reason}");
    }
    assert!(reason.contains("seed 5 gave `…") && reason.len() < 250, "{reason}");

    let total = options
        .compare_seeds(0..4, |device| Ok((order(device)?.iter().sum::<usize>(), f32::NAN)))?;
    assert_eq!(total.0, 127 * 64);
    Ok(())
}

#[test]
fn a_failure_or_a_panic_names_its_seed() {
    let options = CpuOptions::default();
    let failed = options.compare_seeds([3], |device| device.zeros::<u8>([2])?.item());
    assert_error(failed, &["under seed 3", "shape [2]", "`CpuOptions::seed(3)`"]);
    assert_error(options.compare_seeds([], |_| Ok(())), &["at least one seed"]);
    let text = stderr_of(|| {
        let panics = || options.compare_seeds([9], |_| -> Result<()> { panic!("wrong") });
        assert!(std::panic::catch_unwind(panics).is_err());
        Ok(())
    });
    assert!(text.is_none_or(|text| text.contains("`CpuOptions::seed(9)`")));
}
