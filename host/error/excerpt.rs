//! A message about a place in a formula's text, with an excerpt of the text around it.

use std::fmt;
use std::sync::Arc;

/// The characters that an excerpt shows on each side of the place.
const CONTEXT: usize = 32;

/// What is wrong with a formula's text, and where. It prints with a short excerpt.
///
/// ```
/// use warpwise::{Error, Formula};
///
/// let Err(Error::Formula(error)) = Formula::parse("1 +\n  sine(x)") else { panic!() };
/// assert_eq!((error.line(), error.column()), (2, 3));
/// assert_eq!(error.message(), "unknown function `sine`; the nearest known one is `sin`");
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Diagnostic(Arc<Details>);

#[derive(PartialEq, Eq)]
struct Details {
    line: usize,
    column: usize,
    message: String,
    /// The excerpt, up to the place and from it.
    before: String,
    after: String,
}

impl Diagnostic {
    /// The diagnostic for the byte of `text` at `offset`.
    pub(crate) fn new(text: &str, offset: usize, message: String) -> Self {
        let (head, tail) = text.split_at(offset);
        let breaks = head.matches(['\n', '\r']).count() - head.matches("\r\n").count();
        let head = head.rsplit(['\n', '\r']).next().unwrap_or_default();
        let tail = tail.split(['\n', '\r']).next().unwrap_or_default();
        let column = head.chars().count();
        let plain = |c: char| if c.is_control() { ' ' } else { c };
        let dots = |cut: bool| cut.then_some('…');
        let before = head.chars().skip(column.saturating_sub(CONTEXT)).map(plain);
        let after = tail.chars().take(CONTEXT).map(plain);
        Self(Arc::new(Details {
            line: breaks + 1,
            column: column + 1,
            message,
            before: dots(column > CONTEXT).into_iter().chain(before).collect(),
            after: after.chain(dots(tail.chars().nth(CONTEXT).is_some())).collect(),
        }))
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.0.line
    }

    /// The column, in characters from 1.
    pub fn column(&self) -> usize {
        self.0.column
    }

    /// The cause.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Details { line, column, message, before, after } = &*self.0;
        write!(f, "line {line}, column {column}: {message}")?;
        match before.chars().count() {
            0 if after.is_empty() => Ok(()),
            indent => write!(f, "\n    {before}{after}\n    {:indent$}^", ""),
        }
    }
}

impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostic {}
