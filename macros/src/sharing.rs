//! Which instances of a built-in function can share one PTX entry.
//!
//! Adding two `i32` gives the same bits as adding two `u32`, so one entry serves both. The instance
//! that has the entry is the *representative* of the others. Types are given here by their names.

/// The rule by which a function's instances share entries.
#[derive(Clone, Copy)]
pub enum Sharing {
    /// Signed integers and `bool` use the entry of the unsigned integer of their size.
    Sign,
    /// Every type uses the entry of the unsigned integer of its size.
    Size,
    /// For a conversion from the first type to the second.
    Cast,
}

impl Sharing {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "__share_by_sign" => Some(Self::Sign),
            "__share_by_size" => Some(Self::Size),
            "__share_as_cast" => Some(Self::Cast),
            _ => None,
        }
    }

    /// The instance whose entry this one uses.
    pub fn representative(self, types: &[&str]) -> Vec<String> {
        match (self, types) {
            (Self::Cast, &[from, to]) if is_integer(from) => {
                // The source's sign matters only if the result is a float or a wider integer.
                let sign_matters = !is_integer(to) || bits(to) > bits(from);
                let from =
                    if sign_matters && from != "bool" { from.into() } else { unsigned(from) };
                vec![from, if is_integer(to) && to != "bool" { unsigned(to) } else { to.into() }]
            }
            _ => types
                .iter()
                .map(|&name| match self {
                    Self::Size => unsigned(name),
                    Self::Sign if is_integer(name) => unsigned(name),
                    _ => name.into(),
                })
                .collect(),
        }
    }
}

/// Whether a type is an integer or `bool`.
fn is_integer(name: &str) -> bool {
    !name.contains('f')
}

/// The width of a type. `bool` has no number in its name, and is a byte.
fn bits(name: &str) -> u32 {
    name.trim_start_matches(char::is_alphabetic).parse().unwrap_or(8)
}

fn unsigned(name: &str) -> String {
    format!("u{}", bits(name))
}
