//! Running a test under several seeds.

use super::cpu::CpuOptions;
use super::handle::Device;
use crate::{Error, Result};
use std::fmt::Debug;

/// The characters that an error shows on each side of the first difference.
const CONTEXT: usize = 40;

impl CpuOptions {
    /// Runs `test` on a CPU device with these options under each of `seeds`, and returns the result that
    /// they all give. Results agree if they are equal, or if they hold a NaN and print alike.
    ///
    /// If one differs from the first, or a run fails, the error is [`Error::Seed`]. If `test` panics, its
    /// seed goes to standard error. Pass that to [`seed`](Self::seed) to replay the run.
    ///
    /// ```
    /// use warpwise::{CpuOptions, Error, gpu::prelude::*, prelude::*};
    ///
    /// #[kernel]
    /// pub fn visit(thread: Thread, count_and_last: &[Atomic<usize>; 2]) {
    ///     count_and_last[0].add(1);
    ///     count_and_last[1].store(thread.index());
    /// }
    ///
    /// let run = |device: &Device, which: usize| {
    ///     let mut cells = device.zeros([2])?;
    ///     visit.launch(Grid::blocks(4, 64), &mut cells)?;
    ///     Ok(cells.to_vec()?[which])
    /// };
    /// let options = CpuOptions::default().check_global_races(true);
    /// assert_eq!(options.compare_seeds(0..8, |device| run(device, 0))?, 256);
    /// let last = options.compare_seeds(0..8, |device| run(device, 1));
    /// assert!(matches!(last, Err(Error::Seed { seed: 1.., .. })));
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn compare_seeds<T: PartialEq + Debug>(
        self,
        seeds: impl IntoIterator<Item = u64>,
        mut test: impl FnMut(&Device) -> Result<T>,
    ) -> Result<T> {
        let mut runs = seeds.into_iter().map(|seed| {
            let _notice = NoticeOnPanic(seed);
            let result = test(&Device::cpu_with(self.seed(seed)));
            result.map(|it| (seed, it)).map_err(|it| Error::Seed { seed, reason: it.to_string() })
        });
        let no_seed = || Err(Error::Invalid("`compare_seeds` needs at least one seed".into()));
        let (first_seed, first) = runs.next().unwrap_or_else(no_seed)?;
        for run in runs {
            let (seed, result) = run?;
            if result != first
                && let Some([ours, theirs]) =
                    difference([&result, &first].map(|it| format!("{it:?}")))
            {
                let reason =
                    format!("the result is `{ours}`, but seed {first_seed} gave `{theirs}`");
                return Err(Error::Seed { seed, reason });
            }
        }
        Ok(first)
    }
}

struct NoticeOnPanic(u64);

impl Drop for NoticeOnPanic {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("that was under seed {0}: replay it with `CpuOptions::seed({0})`", self.0);
        }
    }
}

/// The part of each text around the first place where they differ. Equal texts count as the same result
/// only if they have a NaN, for `Debug` may leave out what differs.
fn difference(texts: [String; 2]) -> Option<[String; 2]> {
    let [first, second] = &texts;
    if first == second && first.contains("NaN") {
        return None;
    }
    let same = first.chars().zip(second.chars()).take_while(|(a, b)| a == b).count();
    let start = same.saturating_sub(CONTEXT);
    Some(texts.map(|text| {
        let mut rest = text.chars().skip(start);
        let shown = String::from_iter(rest.by_ref().take(2 * CONTEXT));
        let [before, after] =
            [start > 0, rest.next().is_some()].map(|cut| if cut { "…" } else { "" });
        format!("{before}{shown}{after}")
    }))
}
