//! One text for both architectures.

use crate::architecture::{Architecture, SM_70, SM_90};

/// PTX in the form of a diff from sm_70 to sm_90. Each line starts with a space if both have it,
/// with `-` if only sm_70 has it, and with `+` if only sm_90 has it. The host crate reads this form.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Listing(String);

impl Listing {
    pub fn header() -> Self {
        let mut header = Self::default();
        for architecture in [SM_70, SM_90] {
            architecture.header().lines().for_each(|line| header.push_for(architecture, line));
        }
        header
    }

    /// Adds a line for both architectures.
    pub fn push(&mut self, line: &str) {
        self.push_marked(' ', line);
    }

    pub fn push_for(&mut self, architecture: Architecture, line: &str) {
        self.push_marked(mark(architecture), line);
    }

    fn push_marked(&mut self, mark: char, line: &str) {
        self.0.push(mark);
        self.0.push_str(line);
        self.0.push('\n');
    }

    pub fn append(&mut self, other: &Self) {
        self.0.push_str(&other.0);
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The plain PTX for one architecture.
    pub fn select(&self, architecture: Architecture) -> String {
        let mut text = String::with_capacity(self.0.len());
        for line in self.0.split_inclusive('\n') {
            if line.as_bytes()[0] == b' ' || line.starts_with(mark(architecture)) {
                text.push_str(&line[1..]);
            }
        }
        text
    }
}

fn mark(architecture: Architecture) -> char {
    if architecture == SM_70 { '-' } else { '+' }
}
