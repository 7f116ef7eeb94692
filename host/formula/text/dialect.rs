//! What differs between the syntaxes, as a table for each.

use super::names::Function::{self, Cast, Composed};
use super::names::{NORMALISED_SINC, ROUND_HALF_AWAY, sinc};
use super::token::{Kind, Operator, Type};
use std::path::Path;

/// A language that [`Formula::parse_as`](crate::Formula::parse_as) reads.
///
/// ```
/// use warpwise::formula::Syntax;
///
/// assert_eq!(Syntax::from_extension("generated/rhs.cpp"), Some(Syntax::C));
/// assert_eq!(Syntax::from_extension("rhs.txt"), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Syntax {
    /// C and C++.
    C,
    /// Julia.
    Julia,
    /// Python, with `math` or NumPy.
    Python,
}

impl Syntax {
    /// The syntax that a file's extension stands for, if any.
    pub fn from_extension(file: impl AsRef<Path>) -> Option<Self> {
        match &*file.as_ref().extension()?.to_str()?.to_ascii_lowercase() {
            "c" | "h" | "cc" | "hh" | "cpp" | "hpp" | "cxx" | "hxx" | "cu" | "cuh" => Some(Self::C),
            "jl" => Some(Self::Julia),
            "py" => Some(Self::Python),
            _ => None,
        }
    }
}

/// A word that starts a statement. Before `=` it is an ordinary name.
#[derive(Clone, Copy, PartialEq)]
pub enum Keyword {
    If,
    ElseIf,
    Else,
    Return,
    Function,
    /// It opens a block that has no other effect.
    Begin,
    End,
    /// Python's `import` and `from`.
    Import,
    /// C's `typedef` and `using`.
    Typedef,
    Template,
    /// The word means nothing here.
    Ignored,
    /// Nor does the rest of its statement.
    IgnoredStatement,
    /// What it starts is not supported. This names such things.
    Refused(&'static str),
}

/// What ends the body of a function or of an `if`.
#[derive(Clone, Copy, PartialEq)]
pub enum Blocks {
    Braces,
    End,
    Indentation,
}

/// What `a < b < c` means.
#[derive(Clone, Copy, PartialEq)]
pub enum Chains {
    Refused,
    /// `(a < b) < c`. As in C, `==`, `&` and `|` then bind less tightly than `<`.
    Nested,
    /// `a < b` and `b < c`.
    Both,
}

pub struct Dialect {
    /// The lexer goes by this for comments, strings and numbers.
    pub syntax: Option<Syntax>,
    /// These come before the lexer's common ones. A symbol comes before any that is a prefix of it.
    pub symbols: &'static [(&'static str, Kind)],
    /// The operators that are spelt as names.
    pub words: &'static [(&'static str, Operator)],
    pub keywords: &'static [(&'static str, Keyword)],
    /// These come before the common ones.
    pub functions: &'static [(&'static str, Function)],
    pub constants: &'static [(&'static str, f64, Type)],
    /// The name for no value.
    pub nothing: Option<&'static str>,
    pub blocks: Blocks,
    pub chains: Chains,
    /// The subscript of the first element. `None` if there are no subscripts.
    pub first_subscript: Option<isize>,
    /// Whether a negative subscript counts from the end.
    pub counts_from_end: bool,
    /// Whether names are declared with types, and `/` and `%` on integers truncate.
    pub is_typed: bool,
    /// Whether `a, b` is a tuple, which can be returned and assigned to.
    pub has_tuples: bool,
    /// What comes between a name and the note of its type.
    pub annotation: Option<Kind>,
    /// Whether `2x` is a product, and `[a b; c d]` a matrix.
    pub juxtaposes: bool,
}

const LOOPS: Keyword = Keyword::Refused("loops");
const TYPES: Keyword = Keyword::Refused("definitions of types");
const EXCEPTIONS: Keyword = Keyword::Refused("exceptions");

/// Text with no syntax named. Whatever it accepts, the other three do too, if their languages give it no
/// other meaning.
const PLAIN: Dialect = Dialect {
    syntax: None,
    symbols: &[],
    words: &[],
    keywords: &[],
    functions: &[("sinc", Composed(1, |g, [x, ..]| sinc(g, x)))],
    constants: &[],
    nothing: None,
    blocks: Blocks::End,
    chains: Chains::Refused,
    first_subscript: None,
    counts_from_end: false,
    is_typed: false,
    has_tuples: false,
    annotation: None,
    juxtaposes: false,
};

#[rustfmt::skip]
const C: Dialect = Dialect {
    syntax: Some(Syntax::C),
    keywords: &[
        ("if", Keyword::If), ("else", Keyword::Else), ("return", Keyword::Return),
        ("typedef", Keyword::Typedef), ("using", Keyword::Typedef), ("template", Keyword::Template),
        ("namespace", Keyword::Begin), ("extern", Keyword::Begin),
        ("for", LOOPS), ("while", LOOPS), ("do", LOOPS), ("struct", TYPES), ("class", TYPES), ("enum", TYPES),
        ("union", TYPES), ("try", EXCEPTIONS), ("throw", EXCEPTIONS),
        ("goto", Keyword::Refused("jumps")), ("switch", Keyword::Refused("jumps")),
    ],
    functions: &[("round", ROUND_HALF_AWAY)],
    constants: &[
        ("true", 1.0, Type::Truth), ("false", 0.0, Type::Truth),
        ("NULL", 0.0, Type::Integer), ("nullptr", 0.0, Type::Integer),
        ("DBL_EPSILON", f64::EPSILON, Type::Real), ("DBL_MIN", f64::MIN_POSITIVE, Type::Real),
        ("DBL_MAX", f64::MAX, Type::Real), ("FLT_EPSILON", f32::EPSILON as f64, Type::Real),
        ("FLT_MIN", f32::MIN_POSITIVE as f64, Type::Real), ("FLT_MAX", f32::MAX as f64, Type::Real),
    ],
    blocks: Blocks::Braces,
    chains: Chains::Nested,
    first_subscript: Some(0),
    is_typed: true,
    ..PLAIN
};

#[rustfmt::skip]
const JULIA: Dialect = Dialect {
    syntax: Some(Syntax::Julia),
    symbols: &[
        ("//", Kind::Operator(Operator::Fraction)), ("%", Kind::Operator(Operator::Remainder)),
        ("÷", Kind::Operator(Operator::TruncatingDiv)), ("^", Kind::Operator(Operator::Power)),
        ("√", Kind::Operator(Operator::Sqrt)),
    ],
    keywords: &[
        ("if", Keyword::If), ("elseif", Keyword::ElseIf), ("else", Keyword::Else), ("return", Keyword::Return),
        ("function", Keyword::Function), ("begin", Keyword::Begin), ("module", Keyword::Begin), ("end", Keyword::End),
        ("const", Keyword::Ignored), ("local", Keyword::Ignored),
        ("using", Keyword::IgnoredStatement), ("import", Keyword::IgnoredStatement), ("export", Keyword::IgnoredStatement),
        ("for", LOOPS), ("while", LOOPS), ("struct", TYPES), ("mutable", TYPES), ("try", EXCEPTIONS),
        ("let", Keyword::Refused("`let` blocks")), ("macro", Keyword::Refused("macros")),
    ],
    functions: &[
        ("log", Function::Log(0)), ("sinc", NORMALISED_SINC),
        ("float", Cast(Type::Real)), ("Float32", Cast(Type::Real)), ("Float64", Cast(Type::Real)),
        ("Int", Cast(Type::Integer)),
        ("zero", Composed(1, |g, _| g.constant(0.0))), ("one", Composed(1, |g, _| g.constant(1.0))),
    ],
    constants: &[
        ("true", 1.0, Type::Truth), ("false", 0.0, Type::Truth),
        ("Inf32", f64::INFINITY, Type::Real), ("NaN32", f64::NAN, Type::Real),
    ],
    nothing: Some("nothing"),
    chains: Chains::Both,
    first_subscript: Some(1),
    has_tuples: true,
    annotation: Some(Kind::DoubleColon),
    juxtaposes: true,
    ..PLAIN
};

#[rustfmt::skip]
const PYTHON: Dialect = Dialect {
    syntax: Some(Syntax::Python),
    symbols: &[("//", Kind::Operator(Operator::FloorDiv))],
    words: &[("and", Operator::AndWord), ("or", Operator::OrWord), ("not", Operator::NotWord)],
    keywords: &[
        ("if", Keyword::If), ("elif", Keyword::ElseIf), ("else", Keyword::Else), ("return", Keyword::Return),
        ("def", Keyword::Function), ("import", Keyword::Import), ("from", Keyword::Import),
        ("pass", Keyword::IgnoredStatement),
        ("for", LOOPS), ("while", LOOPS), ("class", TYPES), ("try", EXCEPTIONS), ("raise", EXCEPTIONS),
        ("assert", EXCEPTIONS), ("with", Keyword::Refused("`with` blocks")),
    ],
    functions: &[
        ("log", Function::Log(1)), ("sinc", NORMALISED_SINC),
        ("float", Cast(Type::Real)), ("float32", Cast(Type::Real)), ("float64", Cast(Type::Real)),
        ("int", Cast(Type::Integer)), ("bool", Cast(Type::Truth)),
    ],
    constants: &[("True", 1.0, Type::Truth), ("False", 0.0, Type::Truth)],
    nothing: Some("None"),
    blocks: Blocks::Indentation,
    chains: Chains::Both,
    first_subscript: Some(0),
    counts_from_end: true,
    has_tuples: true,
    annotation: Some(Kind::Colon),
    ..PLAIN
};

impl Dialect {
    pub fn of(syntax: Option<Syntax>) -> &'static Self {
        match syntax {
            None => &PLAIN,
            Some(Syntax::C) => &C,
            Some(Syntax::Julia) => &JULIA,
            Some(Syntax::Python) => &PYTHON,
        }
    }

    pub fn is(&self, syntax: Syntax) -> bool {
        self.syntax == Some(syntax)
    }

    pub fn keyword(&self, word: &str) -> Option<Keyword> {
        self.keywords.iter().find(|(known, _)| *known == word).map(|(_, keyword)| *keyword)
    }
}

/// The language of a statement that starts with `word`, for the error if it cannot be read.
pub fn language_of(word: &str) -> Option<&'static str> {
    Some(match word {
        "const" | "double" | "float" | "int" | "void" | "static" | "inline" | "template" => "C",
        "function" | "elseif" => "Julia",
        "def" | "from" | "elif" => "Python",
        "if" | "return" | "import" => "C, Julia or Python",
        "fn" | "pub" => "Rust",
        "proc" => "Maple",
        _ => match &*word.to_ascii_lowercase() {
            "subroutine" | "program" | "implicit" | "real" | "integer" | "parameter" | "call" => {
                "Fortran"
            }
            _ => return None,
        },
    })
}
