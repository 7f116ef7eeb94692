//! C's types, as far as they change a value. Every float is computed in the formula's precision.

use super::token::Type;
use hashbrown::HashMap;

/// What a word of a declaration says. Of several words, the latest in this order decides.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Eq, Ord)]
pub enum Class {
    /// Such as `const`.
    #[default]
    Qualifier,
    /// A word that the text does not define. By itself it is taken for a float, as `REAL` or `Scalar` is.
    Unknown,
    /// `auto` or `void`: values stay as they are.
    Inferred,
    Integer,
    Truth,
    Real,
    Unsupported,
}

impl Class {
    /// What values are converted to.
    pub fn converts_to(self) -> Option<Type> {
        match self {
            Self::Integer => Some(Type::Integer),
            Self::Truth => Some(Type::Truth),
            Self::Real | Self::Unknown => Some(Type::Real),
            Self::Qualifier | Self::Inferred | Self::Unsupported => None,
        }
    }
}

/// The names that the text has defined as types, or used as types.
#[derive(Default)]
pub struct Types<'a>(pub HashMap<&'a str, Class>);

impl Types<'_> {
    pub fn class(&self, word: &str) -> Option<Class> {
        Some(match word.strip_prefix("std::").unwrap_or(word) {
            "double" | "float" => Class::Real,
            "int" | "long" | "short" | "signed" | "ptrdiff_t" | "casadi_int" => Class::Integer,
            word if word.ends_with("_t") && (word.starts_with("int") || word == "ssize_t") => {
                Class::Integer
            }
            "bool" | "_Bool" => Class::Truth,
            "auto" | "void" => Class::Inferred,
            "unsigned" | "char" | "size_t" | "complex" | "_Complex" => Class::Unsupported,
            "uint" | "ulong" | "ushort" | "uchar" => Class::Unsupported,
            word if word.ends_with("_t") && word.starts_with("uint") => Class::Unsupported,
            "const" | "constexpr" | "static" | "inline" | "volatile" | "register" => {
                Class::Qualifier
            }
            "extern" | "restrict" | "__restrict" | "__restrict__" => Class::Qualifier,
            _ => return self.0.get(word).copied(),
        })
    }

    /// The class of a type that is made of these words.
    pub fn class_of<'w>(&self, words: impl IntoIterator<Item = &'w str>) -> Class {
        words
            .into_iter()
            .map(|word| self.class(word).unwrap_or(Class::Unknown))
            .max()
            .unwrap_or_default()
    }
}
