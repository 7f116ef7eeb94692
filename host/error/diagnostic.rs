//! Errors at a place in a formula's text.

pub use super::excerpt::Diagnostic;
use crate::Error;

/// The error for the byte of `text` at `offset`.
pub(crate) fn at(text: &str, offset: usize, message: impl Into<String>) -> Error {
    Error::Formula(Diagnostic::new(text, offset, message.into()))
}
