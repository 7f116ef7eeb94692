//! The tokens of every syntax.

use warpwise_gpu::kernels::formula::Op;

/// What a value is in its language. Every value is a float in the graph.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    Real,
    Integer,
    /// 1 or 0.
    Truth,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    /// `%` with the sign of the divisor.
    Modulo,
    /// `%` with the sign of the dividend.
    Remainder,
    /// The quotient that goes with `Modulo`.
    FloorDiv,
    /// The quotient that goes with `Remainder`.
    TruncatingDiv,
    /// Julia's `//`, a division that binds more tightly than `*`.
    Fraction,
    Power,
    /// `^` where it is a power, unless its operands are integers or truth values.
    Caret,
    Compare(Op),
    /// `>` or `>=`: this comparison, with the operands swapped.
    Reversed(Op),
    And,
    Or,
    /// Python's `and`, which gives one of its operands.
    AndWord,
    OrWord,
    BitAnd,
    BitOr,
    Question,

    // These stand before their one operand.
    Not,
    NotWord,
    Invert,
    Sqrt,

    // The parser makes these out of other tokens.
    Neg,
    Cast(Type),
    /// The product in `2x`.
    Juxtapose,
    /// The "and" in `a < b < c`.
    Chain,
    /// `condition ? a : b`, once the `:` has come.
    Colon,
    /// Python's `a if condition else b`, before and after the `else` has come.
    If,
    Else,
}

impl Operator {
    pub fn arity(self) -> usize {
        match self {
            Self::Not | Self::NotWord | Self::Invert | Self::Sqrt | Self::Neg | Self::Cast(_) => 1,
            Self::Colon | Self::Else => 3,
            _ => 2,
        }
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Compare(_) | Self::Reversed(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bracket {
    Round,
    Square,
    Curly,
}

impl Bracket {
    /// How it opens and closes.
    pub fn symbols(self) -> [char; 2] {
        match self {
            Self::Round => ['(', ')'],
            Self::Square => ['[', ']'],
            Self::Curly => ['{', '}'],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Number(Type),
    /// An integer of 64 bits that `f64` cannot hold.
    RoundedInteger,
    /// With any modules before it, as in `np.sin`.
    Name,
    /// A path in backquotes, which is how a formula prints an input such as `a[0]`.
    Path,
    String,
    /// A macro of Julia's or a decorator of Python's: `@name`.
    At,
    Operator(Operator),
    Open(Bracket),
    Close(Bracket),
    Assign,
    /// Julia's `.=`.
    AssignEach,
    /// An operator and `=`.
    Update(Operator),
    Comma,
    Semicolon,
    Colon,
    DoubleColon,
    Arrow,
    End,
}

impl Kind {
    pub const OPEN: Self = Self::Open(Bracket::Round);
    pub const CLOSE: Self = Self::Close(Bracket::Round);
    pub const STAR: Self = Self::Operator(Operator::Mul);
    pub const LESS: Self = Self::Operator(Operator::Compare(Op::Less));
    pub const GREATER: Self = Self::Operator(Operator::Reversed(Op::Less));

    pub fn is_assignment(self) -> bool {
        matches!(self, Self::Assign | Self::AssignEach | Self::Update(_))
    }

    pub fn is_sign(self) -> bool {
        matches!(self, Self::Operator(Operator::Add | Operator::Sub))
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Number(_) | Self::RoundedInteger)
    }
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    /// A number's value, or else 0. It is kept out of [`Kind`], so that a `Kind` is small and fast to copy.
    pub value: f64,
    pub text: &'a str,
    pub offset: usize,
    /// Whether a line has ended since the token before.
    pub starts_line: bool,
    /// Whether anything stands between this and the token before.
    pub is_spaced: bool,
}

pub fn starts_name(c: char) -> bool {
    c == '_' || unicode_ident::is_xid_start(c)
}

pub fn continues_name(c: char) -> bool {
    unicode_ident::is_xid_continue(c) || matches!(c, '₀'..='₋' | '′')
}

/// Whether text can use this as the name of an input or a value.
pub fn is_name(text: &str) -> bool {
    text.starts_with(starts_name) && text.chars().all(continues_name)
}

/// The length of the longest prefix of `text` whose characters pass `test`.
pub fn span(text: &str, test: impl Fn(char) -> bool) -> usize {
    text.find(|c| !test(c)).unwrap_or(text.len())
}
