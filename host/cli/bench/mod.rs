//! `warpwise bench`: timed as `benches/peers.py` times the peers, with every result checked.

mod atomics;
mod barriers;
mod elementwise;
mod formula;
mod harness;
mod order;
mod random;
mod reduce;
mod scatter;

pub use harness::Options;

use anyhow::Result;
use harness::Bench;
use warpwise::Device;

pub fn run(device: &Device, options: Options) -> Result<()> {
    let bench = Bench::new(device, options);
    let groups = [
        elementwise::run,
        reduce::run,
        scatter::run,
        formula::run,
        atomics::run,
        barriers::run,
        order::run,
        random::run,
    ];
    groups.iter().try_for_each(|group| group(&bench))?;
    bench.finish()
}
