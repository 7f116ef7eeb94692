//! Which instances of a built-in function share one PTX entry, because they do the same to bits.

/// The type arguments of an instance are given by their names.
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
                // The sign of the source shows only in a float or a wider integer.
                let sign_shows = !is_integer(to) || bits(to) > bits(from);
                let from = if sign_shows && from != "bool" { from.into() } else { unsigned(from) };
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

/// `bool` counts as one.
fn is_integer(name: &str) -> bool {
    !name.contains('f')
}

fn bits(name: &str) -> u32 {
    name.trim_start_matches(char::is_alphabetic).parse().unwrap_or(8)
}

fn unsigned(name: &str) -> String {
    format!("u{}", bits(name))
}
