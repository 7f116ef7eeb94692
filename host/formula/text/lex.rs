//! From text to tokens.

use super::messages::quoted;
use super::names;
use crate::Result;
use crate::error::diagnostic;
use warpwise_gpu::kernels::formula::Op;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Number(f64),
    Name,
    Operator(Op),
    /// `>` or `>=`: this operation, with the operands swapped.
    Reversed(Op),
    Open,
    Close,
    Comma,
    Assign,
    Semicolon,
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub offset: usize,
    /// Whether a line has ended since the token before.
    pub starts_line: bool,
}

/// A symbol comes before any that is a prefix of it. Those with a dot are Julia's element-wise
/// operators.
const SYMBOLS: &[(&str, Kind)] = &[
    ("**", Kind::Operator(Op::Pow)),
    ("*", Kind::Operator(Op::Mul)),
    ("+", Kind::Operator(Op::Add)),
    ("-", Kind::Operator(Op::Sub)),
    ("(", Kind::Open),
    (")", Kind::Close),
    ("/", Kind::Operator(Op::Div)),
    ("%", Kind::Operator(Op::Rem)),
    ("^", Kind::Operator(Op::Pow)),
    (",", Kind::Comma),
    (";", Kind::Semicolon),
    ("==", Kind::Operator(Op::Equal)),
    ("=", Kind::Assign),
    ("!=", Kind::Operator(Op::Unequal)),
    ("<=", Kind::Operator(Op::LessOrEqual)),
    ("<", Kind::Operator(Op::Less)),
    (">=", Kind::Reversed(Op::LessOrEqual)),
    (">", Kind::Reversed(Op::Less)),
    (".+", Kind::Operator(Op::Add)),
    (".-", Kind::Operator(Op::Sub)),
    (".*", Kind::Operator(Op::Mul)),
    ("./", Kind::Operator(Op::Div)),
    (".^", Kind::Operator(Op::Pow)),
    ("−", Kind::Operator(Op::Sub)),
    ("≠", Kind::Operator(Op::Unequal)),
    ("≤", Kind::Operator(Op::LessOrEqual)),
    ("≥", Kind::Reversed(Op::LessOrEqual)),
];

fn starts_name(c: char) -> bool {
    c == '_' || unicode_ident::is_xid_start(c)
}

fn continues_name(c: char) -> bool {
    unicode_ident::is_xid_continue(c) || matches!(c, '₀'..='₉' | '′')
}

/// The length of the longest prefix of `text` whose characters pass `test`.
fn span(text: &str, test: impl Fn(char) -> bool) -> usize {
    text.find(|c| !test(c)).unwrap_or(text.len())
}

/// Whether text can use this as the name of an input or a value.
pub fn is_name(text: &str) -> bool {
    text.starts_with(starts_name) && text.chars().all(continues_name)
}

pub struct Lexer<'a> {
    text: &'a str,
    offset: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, offset: 0 }
    }

    /// Skips spaces and comments, and returns whether a line ended.
    fn skip(&mut self) -> bool {
        let mut ended = false;
        loop {
            let rest = &self.text[self.offset..];
            self.offset += match rest.chars().next() {
                Some('#') => span(rest, |c| c != '\n' && c != '\r'),
                Some('\\') if rest.starts_with("\\\r\n") => 3,
                Some('\\') if rest[1..].starts_with(['\n', '\r']) => 2,
                Some(c) if c.is_whitespace() || c == '\u{feff}' => {
                    ended |= c == '\n' || c == '\r';
                    c.len_utf8()
                }
                _ => return ended,
            };
        }
    }

    pub fn next(&mut self) -> Result<Token<'a>> {
        let end_of_last = self.offset;
        let starts_line = self.skip();
        let offset = self.offset;
        let rest = &self.text[offset..];
        let scanned = match rest.as_bytes() {
            [] => return Ok(Token { kind: Kind::End, text: "", offset: end_of_last, starts_line }),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number(rest),
            _ if rest.starts_with(starts_name) => Ok((Kind::Name, name(rest))),
            _ => symbol(rest),
        };
        let (kind, len) = scanned.map_err(|cause| diagnostic::at(self.text, offset, cause))?;
        self.offset += len;
        Ok(Token { kind, text: &rest[..len], offset, starts_line })
    }
}

/// The length of the name that starts `text`, including a module such as `np.`.
fn name(text: &str) -> usize {
    let len = span(text, continues_name);
    match text[len..].strip_prefix('.') {
        Some(rest) if names::MODULES.contains(&&text[..len]) && rest.starts_with(starts_name) => {
            len + 1 + span(rest, continues_name)
        }
        _ => len,
    }
}

/// The number that starts `text`, and its length.
fn number(text: &str) -> Result<(Kind, usize), String> {
    let digits = |from: usize| from + span(&text[from..], |c| c.is_ascii_digit());
    let exponent = |at: usize| match text.as_bytes().get(at + 1..) {
        Some([b'+' | b'-', b'0'..=b'9', ..]) => Some(digits(at + 2)),
        Some([b'0'..=b'9', ..]) => Some(digits(at + 1)),
        _ => None,
    };
    let whole = digits(0);
    let mut end = if text[whole..].starts_with('.') { digits(whole + 1) } else { whole };
    if text[end..].starts_with(['e', 'E']) {
        end = exponent(end).unwrap_or(end);
    }
    let has_suffix = end > whole && text[end..].starts_with(['f', 'F', 'l', 'L']);
    if has_suffix && text[end..].starts_with('f') && exponent(end).is_some() {
        let written = quoted(&text[..exponent(end).unwrap_or(end)]);
        return Err(format!(
            "{written} means one thing in Julia and another in C: write `e` for an exponent, or \
             leave out the `f`"
        ));
    }
    let len = end + usize::from(has_suffix);
    // Nothing like a name may touch the number, except the dot of an operator such as `.*`.
    let trailing = span(&text[len..], |c| continues_name(c) || c == '.');
    if trailing > 0 && !(trailing == 1 && matches!(symbol(&text[len..]), Ok((_, 2)))) {
        let written = quoted(&text[..len + trailing]);
        return Err(format!("{written} is not a number; a product needs `*`"));
    }
    match text[..end].parse::<f64>() {
        Ok(value) if value.is_finite() => Ok((Kind::Number(value), len)),
        _ => Err(format!("{} is too large for f64", quoted(&text[..end]))),
    }
}

/// The operator or punctuation that starts `text`, and its length.
fn symbol(text: &str) -> Result<(Kind, usize), String> {
    if text.starts_with("//") {
        return Err("`//` differs between languages: write `a / b` for Julia's fraction, \
                    `floor(a / b)` for Python's division, or `#` for a comment"
            .into());
    }
    if let Some((symbol, kind)) = SYMBOLS.iter().find(|(symbol, _)| text.starts_with(symbol)) {
        return Ok((*kind, symbol.len()));
    }
    let found = text.chars().next().unwrap_or_default();
    let advice = match found {
        '?' | ':' => ": write `where(condition, a, b)`",
        '&' | '|' => ": a comparison is 1 or 0, so write `*` for and, and `max` for or",
        '[' | ']' | '{' | '}' => ": only `(` and `)` group, and there is no indexing",
        '²' | '³' => ": write a power with `^`",
        _ => "",
    };
    Err(format!("unexpected character {found:?}{advice}"))
}
