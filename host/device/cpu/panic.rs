//! Recording where a kernel panicked. It takes a panic hook, because the payload has no location.

use std::any::Any;
use std::cell::Cell;
use std::panic::Location;
use std::sync::Once;
use warpwise_gpu::__private::runtime::Context;

/// An owned [`Location`].
pub struct SourceLocation {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl SourceLocation {
    pub fn of(location: &Location) -> Self {
        Self { file: location.file().into(), line: location.line(), column: location.column() }
    }
}

thread_local!(static LAST: Cell<Option<SourceLocation>> = const { Cell::new(None) });

/// Keeps kernels' panics quiet, and passes all others to the hook that was there.
pub fn install_hook() {
    static ONCE: Once = Once::new();
    // With `panic = "abort"` no error can be returned, so the usual message must be printed.
    if cfg!(panic = "unwind") && !std::thread::panicking() {
        ONCE.call_once(|| {
            let previous = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |info| match Context::is_entered() {
                true => _ = LAST.try_with(|last| last.set(info.location().map(SourceLocation::of))),
                false => previous(info),
            }));
        });
    }
}

/// The location of this OS thread's latest panic.
pub fn last_location() -> SourceLocation {
    let unknown =
        || SourceLocation { file: "(a later panic hook hid the file)".into(), line: 0, column: 0 };
    LAST.try_with(Cell::take).ok().flatten().unwrap_or_else(unknown)
}

pub fn message(payload: &(dyn Any + Send)) -> String {
    let text = payload.downcast_ref::<&str>().copied();
    let text = text.or_else(|| payload.downcast_ref::<String>().map(String::as_str));
    text.unwrap_or("panicked").into()
}
