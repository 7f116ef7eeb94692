//! Where a kernel panicked. Only a panic hook is told that.

use std::any::Any;
use std::cell::Cell;
use std::panic::Location;
use std::sync::Once;
use warpwise_gpu::__private::runtime::Context;

/// A file, line and column.
pub type Spot = (String, u32, u32);

pub fn spot(location: &Location) -> Spot {
    (location.file().into(), location.line(), location.column())
}

thread_local!(static LAST: Cell<Option<Spot>> = const { Cell::new(None) });

/// Keeps kernels' panics quiet, and passes all others to the hook that was there.
pub fn install_hook() {
    static ONCE: Once = Once::new();
    // With `panic = "abort"` the process ends, and the usual message is all that anyone gets.
    if cfg!(panic = "unwind") && !std::thread::panicking() {
        ONCE.call_once(|| {
            let previous = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |info| match Context::is_entered() {
                true => _ = LAST.try_with(|last| last.set(info.location().map(spot))),
                false => previous(info),
            }));
        });
    }
}

/// The place of this OS thread's latest panic.
pub fn last_spot() -> Spot {
    let unknown = || ("(a later panic hook hid the file)".into(), 0, 0);
    LAST.try_with(Cell::take).ok().flatten().unwrap_or_else(unknown)
}

pub fn message(payload: &(dyn Any + Send)) -> String {
    let text = payload.downcast_ref::<&str>().copied();
    let text = text.or_else(|| payload.downcast_ref::<String>().map(String::as_str));
    text.unwrap_or("panicked").into()
}
