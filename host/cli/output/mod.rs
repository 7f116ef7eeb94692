//! Where a result goes: the argument of `-o`.

#[cfg(unix)]
mod descriptor;
mod draft;
mod paths;
mod signals;
mod target;

pub use target::Output;
