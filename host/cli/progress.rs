//! Progress messages for slow steps.

use indicatif::{ProgressBar, ProgressStyle};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

/// The description of the current step, or an empty string.
static CURRENT: Mutex<String> = Mutex::new(String::new());

fn replace_current(what: String) -> String {
    CURRENT.lock().map(|mut current| std::mem::replace(&mut *current, what)).unwrap_or_default()
}

/// Calls `tell` with the description of the current step, if any. It neither blocks nor allocates.
pub fn with_current(tell: impl FnOnce(&str)) {
    if let Some(current) = CURRENT.try_lock().ok().filter(|current| !current.is_empty()) {
        tell(&current);
    }
}

/// Runs `work`. Once the command has run for a second, stderr shows `what`: with a spinner
/// on a terminal, and otherwise in one line.
pub fn during<R>(what: &str, work: impl FnOnce() -> R) -> R {
    static FIRST_STEP: LazyLock<Instant> = LazyLock::new(Instant::now);
    let quiet =
        Duration::from_secs(1).saturating_sub(FIRST_STEP.elapsed()).max(Duration::from_millis(200));
    let started = Instant::now();
    let (alive, ended) = channel::<()>();
    let outer = replace_current(what.into());
    let result = std::thread::scope(|scope| {
        // If no thread can be started, the work runs with no progress message.
        _ = std::thread::Builder::new().spawn_scoped(scope, move || {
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
            while ended.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
                bar.tick();
            }
            bar.finish_and_clear();
        });
        let _until_done = alive;
        work()
    });
    replace_current(outer);
    result
}
