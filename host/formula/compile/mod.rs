//! The compiling back end: generating PTX for a formula, and deciding when to use the result.
//!
//! The formula is cut into pieces, each of which is one kernel. That keeps the driver's compile
//! time linear in the formula's size, and lets a pool of threads compile the pieces in parallel. In
//! the background mode the tape runs until the code is ready. Both are then timed, to choose
//! between them.

mod count;
mod emit;
mod routine;
#[cfg(test)]
mod tests;

pub use count::Table;

use super::bind::Batch;
use super::compilation::Compilation;
use super::schedule::{Schedule, allocate};
use super::tape;
use super::tuning::compiled::{COUNTING_BLOCKS, PIECE, SLOTS, THREADS, TRIAL, WORKERS};
use crate::device::{Compiler, Geometry, Piece, lock};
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
    pieces: Vec<Arc<Piece>>,
    rows: usize,
}

impl Compiled {
    /// Stops between pieces if the variant has been dropped.
    fn new(schedule: &Schedule, (compiler, target): &Key, owner: &Weak<Variant>) -> Result<Self> {
        let program = allocate(schedule, SLOTS, PIECE);
        let compile = |steps: &Vec<_>| match owner.strong_count() {
            0 => Err(Error::Invalid("the formula was dropped".into())),
            _ => compiler
                .compile(emit::ENTRY, emit::piece(target, program.slots, steps))
                .map(Arc::new),
        };
        let pieces = program.pieces.par_iter().map(compile).collect::<Result<_>>()?;
        Ok(Self { pieces, rows: program.rows })
    }

    /// `bins` is the size of the histogram that the last piece counts, or 0.
    pub fn run(&self, batch: &Batch, bins: usize) -> Result<()> {
        batch.launch(&tape::kernel(batch.double), self.rows, None, |queue, frame| {
            let blocks = (frame.count as usize).div_ceil(LANES * THREADS);
            for (index, piece) in self.pieces.iter().enumerate() {
                let mut geometry = Geometry { blocks, threads: THREADS, shared: 0 };
                if bins > 0 && index + 1 == self.pieces.len() {
                    // A block should count several times as many elements as it has bins to add.
                    let most = (frame.count as usize).div_ceil(4 * bins);
                    geometry.blocks =
                        blocks.min(most).min(COUNTING_BLOCKS * batch.device.limits().processors);
                    geometry.shared = (bins + 1) * size_of::<u32>();
                }
                // SAFETY: each piece takes a frame, and was made for this batch's schedule and bindings.
                unsafe { queue.launch_piece(piece, geometry, frame) }?;
            }
            Ok(())
        })
    }
}

type Key = (Compiler, Target);
type Interpret<'a> = &'a dyn Fn(&Batch) -> Result<()>;

/// A schedule's code for one [`Key`].
#[derive(Default)]
struct Variant {
    started: OnceLock<()>,
    outcome: OnceLock<Result<Arc<Compiled>>>,
    /// For each size class, the logarithm to base 8 of the number of elements: whether the compiled
    /// code was chosen, and the number of calls so far.
    verdicts: Mutex<HashMap<u32, (bool, u64)>>,
}

/// A schedule's code for each GPU, precision and kinds of bindings that it has been run with.
#[derive(Default)]
pub struct Variants(Mutex<HashMap<Key, Arc<Variant>>>);

impl Variants {
    /// The code to run `batch` with, if not the tape. `interpret` runs a batch on the tape. There is none
    /// for a batch that counts a histogram, whose code is used as soon as it is ready.
    pub fn choose(
        &self,
        schedule: &Arc<Schedule>,
        batch: &Batch,
        compilation: Compilation,
        interpret: Option<Interpret>,
    ) -> Result<Option<Arc<Compiled>>> {
        let Some(compiler) = batch.device.compiler().filter(|_| compilation != Compilation::Off)
        else {
            return Ok(None);
        };
        let target = Target {
            sm: compiler.ptx_sm(),
            double: batch.double,
            rank: batch.frame.rank as usize,
            kinds: batch.kinds.clone(),
            counts: interpret.is_none(),
        };
        let key = (compiler, target);
        let mut is_new = false;
        let first = || {
            is_new = true;
            Arc::default()
        };
        let variant = lock(&self.0).entry(key.clone()).or_insert_with(first).clone();
        // A recording cannot time the compiled code against the tape, or switch to it later.
        let is_recording = batch.device.is_recording();
        if is_new && compilation == Compilation::Background && !is_recording {
            return Ok(None);
        }
        variant.started.get_or_init(|| start(schedule.clone(), key, &variant));
        if compilation == Compilation::Wait {
            return variant.outcome.wait().clone().map(Some);
        }
        // If compiling failed, the tape still gives the result.
        if is_recording {
            return Ok(variant.outcome.wait().clone().ok());
        }
        let Some(Ok(compiled)) = variant.outcome.get() else { return Ok(None) };
        let Some(interpret) = interpret else { return Ok(Some(compiled.clone())) };
        let size = batch.frame.count.min(TRIAL).ilog(8);
        let mut verdicts = lock(&variant.verdicts);
        let (wins, calls) = verdicts.entry(size).or_default();
        *calls += 1;
        // When the tape is faster, it is almost always because other work disturbed the timing. So
        // it must win by a margin, and the two are timed again each time the number of calls
        // doubles.
        if !*wins && calls.is_power_of_two() {
            *wins =
                time(batch, &|it| compiled.run(it, 0))? <= time(batch, interpret)?.mul_f64(1.25);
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
    let owner = Arc::downgrade(variant);
    pool.spawn(move || {
        let outcome = Compiled::new(&schedule, &key, &owner).map(Arc::new);
        if let Some(variant) = owner.upgrade() {
            _ = variant.outcome.set(outcome);
        }
    });
}

/// The shorter time of two runs over the start of `batch`.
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
