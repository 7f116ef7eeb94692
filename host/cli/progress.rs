//! Showing that slow work goes on.

use indicatif::{ProgressBar, ProgressStyle};
use std::sync::LazyLock;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

/// Runs `work`. Once the command has run for a second, stderr says what is going on: with a spinner
/// on a terminal, and otherwise in one line.
pub fn during<R>(what: &str, work: impl FnOnce() -> R) -> R {
    static FIRST_STEP: LazyLock<Instant> = LazyLock::new(Instant::now);
    let quiet =
        Duration::from_secs(1).saturating_sub(FIRST_STEP.elapsed()).max(Duration::from_millis(200));
    let (started, (alive, ended)) = (Instant::now(), channel::<()>());
    std::thread::scope(|scope| {
        scope.spawn(move || {
            if ended.recv_timeout(quiet) != Err(RecvTimeoutError::Timeout) {
                return;
            }
            let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})");
            let bar = ProgressBar::new_spinner()
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
                .with_elapsed(started.elapsed())
                .with_message(what.to_string());
            if bar.is_hidden() {
                eprintln!("{what}...");
            }
            bar.enable_steady_tick(Duration::from_millis(100));
            _ = ended.recv();
            bar.finish_and_clear();
        });
        let _until_done = alive;
        work()
    })
}
