//! Compiling a formula for a GPU, and deciding when to use the result.

mod emit;
mod routine;
#[cfg(test)]
mod tests;

use super::allocate::allocate;
use super::batch::Batch;
use super::schedule::Schedule;
use super::tuning::compiled::{PIECE, SLOTS, THREADS, TRIAL, WORKERS};
use super::{Compilation, lock, tape};
use crate::device::{Compiler, Geometry, Piece};
use crate::{Error, Result};
use emit::Target;
use rayon::prelude::*;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, Weak};
use std::time::{Duration, Instant};
use warpwise_gpu::kernels::formula::LANES;

/// Its threads are detached, so the process never waits for them.
static POOL: LazyLock<Option<rayon::ThreadPool>> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let builder = rayon::ThreadPoolBuilder::new().num_threads((cores / 2).clamp(1, WORKERS));
    builder.thread_name(|index| format!("warpwise-compile-{index}")).build().ok()
});

/// Kernels to launch one after another.
pub struct Compiled {
    pieces: Vec<Piece>,
    rows: usize,
}

impl Compiled {
    /// It gives up between pieces once nobody holds `wanted`.
    fn new(schedule: &Schedule, (compiler, target): &Key, wanted: &Weak<Variant>) -> Result<Self> {
        let program = allocate(schedule, SLOTS, PIECE);
        let compile = |steps: &Vec<_>| match wanted.strong_count() {
            0 => Err(Error::Invalid("the formula was dropped".into())),
            _ => compiler.compile(emit::ENTRY, emit::piece(target, program.slots, steps)?),
        };
        let pieces = program.pieces.par_iter().map(compile).collect::<Result<_>>()?;
        Ok(Self { pieces, rows: program.rows })
    }

    pub fn run(&self, batch: &Batch) -> Result<()> {
        batch.launch(&tape::kernel(batch.double), self.rows, None, |queue, frame| {
            let blocks = (frame.count as usize).div_ceil(LANES * THREADS);
            let geometry = Geometry { blocks, threads: THREADS, shared: 0 };
            // SAFETY: each piece takes a frame, and was made for this batch's schedule and ports.
            self.pieces.iter().try_for_each(|it| unsafe { queue.launch_piece(it, geometry, frame) })
        })
    }
}

type Key = (Compiler, Target);

#[derive(Default)]
struct Variant {
    started: OnceLock<()>,
    outcome: OnceLock<Result<Arc<Compiled>>>,
    /// Whether it beat the tape, and the calls so far, by the number of elements as a power of 8.
    verdicts: Mutex<HashMap<u32, (bool, u64)>>,
}

/// A schedule's code for each GPU, precision and kind of ports that it has met.
#[derive(Default)]
pub struct Variants(Mutex<HashMap<Key, Arc<Variant>>>);

impl Variants {
    /// The code to run `batch` with, if not the tape. `interpret` runs a batch on the tape.
    pub fn choose(
        &self,
        schedule: &Arc<Schedule>,
        batch: &Batch,
        compilation: Compilation,
        interpret: &dyn Fn(&Batch) -> Result<()>,
    ) -> Result<Option<Arc<Compiled>>> {
        let Some(compiler) = batch.device.compiler().filter(|_| compilation != Compilation::Off)
        else {
            return Ok(None);
        };
        let rank = batch.frame.rank as usize;
        let (sm, double, kinds) = (compiler.ptx_sm(), batch.double, batch.kinds.clone());
        let (key, mut is_new) = ((compiler, Target { sm, double, rank, kinds }), false);
        let first = || {
            is_new = true;
            Arc::default()
        };
        let variant = lock(&self.0).entry(key.clone()).or_insert_with(first).clone();
        if is_new && compilation == Compilation::Background {
            return Ok(None);
        }
        variant.started.get_or_init(|| start(schedule.clone(), key, &variant));
        if compilation == Compilation::Wait {
            return variant.outcome.wait().clone().map(Some);
        }
        // If compiling failed, the tape still gives the result.
        let Some(Ok(compiled)) = variant.outcome.get() else { return Ok(None) };
        let (size, mut verdicts) = (batch.frame.count.min(TRIAL).ilog(8), lock(&variant.verdicts));
        let (wins, calls) = verdicts.entry(size).or_default();
        *calls += 1;
        // The tape almost never wins but through other work on the GPU. So it must win clearly, and
        // again after ever longer runs.
        if !*wins && calls.is_power_of_two() {
            *wins = time(batch, &|it| compiled.run(it))? <= time(batch, interpret)?.mul_f64(1.25);
        }
        Ok(wins.then(|| compiled.clone()))
    }
}

fn start(schedule: Arc<Schedule>, key: Key, variant: &Arc<Variant>) {
    let Some(pool) = &*POOL else {
        let why = "no thread could be started to compile the formula";
        _ = variant.outcome.set(Err(Error::Invalid(why.into())));
        return;
    };
    key.0.prepare();
    let wanted = Arc::downgrade(variant);
    pool.spawn(move || {
        let outcome = Compiled::new(&schedule, &key, &wanted).map(Arc::new);
        if let Some(variant) = wanted.upgrade() {
            _ = variant.outcome.set(outcome);
        }
    });
}

/// The better of two runs over the start of `batch`.
fn time(batch: &Batch, run: &dyn Fn(&Batch) -> Result<()>) -> Result<Duration> {
    let mut sample = batch.clone();
    sample.frame.count = sample.frame.count.min(TRIAL);
    batch.device.wait();
    let once = || {
        let start = Instant::now();
        run(&sample)?;
        batch.device.wait();
        Ok(start.elapsed())
    };
    Ok(Duration::min(once()?, once()?))
}
