//! Errors and warnings about a text: quoting names, and suggesting the one that was meant.

use crate::Result;
use crate::error::diagnostic;
use std::cell::Cell;

/// The most characters of a name that are quoted or compared.
const LONGEST: usize = 40;
/// The most warnings about one text. Finding a warning's line takes a pass over the text.
const MOST_WARNINGS: u8 = 3;

/// How to name a syntax, for a message about text that needs one.
pub const NAME_THE_SYNTAX: &str = "name the syntax, with `--syntax` or `Formula::parse_as`";

/// The text that is being read.
pub struct Source<'a> {
    pub text: &'a str,
    warnings: Cell<u8>,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, warnings: Cell::new(0) }
    }

    #[cold]
    pub fn fail<T>(&self, offset: usize, cause: impl Into<String>) -> Result<T> {
        Err(diagnostic::at(self.text, offset, cause))
    }

    pub fn refuse_pointer<T>(&self, offset: usize) -> Result<T> {
        let cause =
            "pointers are not supported, except that a parameter can have `*` or a subscript";
        self.fail(offset, cause)
    }

    /// For code that its language accepts, but that its author may have meant otherwise.
    pub fn warn(&self, offset: usize, cause: &str) {
        if self.warnings.get() < MOST_WARNINGS {
            self.warnings.set(self.warnings.get() + 1);
            eprintln!("warning: {}", diagnostic::at(self.text, offset, cause));
        }
    }
}

/// The name in backquotes, cut short if it is long.
pub fn quoted(name: &str) -> String {
    match name.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("`{}…`", &name[..end]),
        None => format!("`{name}`"),
    }
}

/// A clause that suggests the `known` name of which `name` is most likely a typing slip, or nothing.
///
/// A slip is a change of case, and one wrong letter for each four. Shorter names are too alike for that.
pub fn nearest<'a>(name: &str, what: &str, known: impl Iterator<Item = &'a str>) -> String {
    let start = |name: &str| name.chars().take(LONGEST).collect::<String>().to_lowercase();
    let name = start(name);
    let slip = |known: &'a str| {
        let other = start(known);
        let allowed = (name.chars().count().max(other.chars().count()) / 4).min(2);
        let distance = strsim::osa_distance(&name, &other);
        (distance <= allowed).then_some((distance, known.len(), known))
    };
    let best = known.filter_map(slip).min();
    best.map(|(.., best)| format!("; the nearest {what} is {}", quoted(best))).unwrap_or_default()
}
