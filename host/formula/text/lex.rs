//! From text to tokens.

use super::dialect::{Dialect, Syntax};
use super::literal::number;
use super::messages::{NAME_THE_SYNTAX, Source, quoted};
use super::token::Bracket::{Curly, Round, Square};
use super::token::Operator::{self, Compare, Reversed};
use super::token::{Kind, Token, continues_name, span, starts_name};
use super::trivia::{Trivia, is_line_break};
use crate::Result;
use crate::error::diagnostic::Diagnostic;
use warpwise_gpu::kernels::formula::Op;

const fn operator(operator: Operator) -> Kind {
    Kind::Operator(operator)
}

/// The symbols of every syntax. A symbol comes before any that is a prefix of it.
const SYMBOLS: &[(&str, Kind)] = &[
    ("**", operator(Operator::Power)),
    ("*", operator(Operator::Mul)),
    ("+", operator(Operator::Add)),
    ("(", Kind::Open(Round)),
    (")", Kind::Close(Round)),
    ("->", Kind::Arrow),
    ("-", operator(Operator::Sub)),
    ("/", operator(Operator::Div)),
    ("%", operator(Operator::Modulo)),
    ("^", operator(Operator::Caret)),
    (",", Kind::Comma),
    (";", Kind::Semicolon),
    ("==", operator(Compare(Op::Equal))),
    ("=", Kind::Assign),
    ("[", Kind::Open(Square)),
    ("]", Kind::Close(Square)),
    ("{", Kind::Open(Curly)),
    ("}", Kind::Close(Curly)),
    ("!=", operator(Compare(Op::Unequal))),
    ("!", operator(Operator::Not)),
    ("<=", operator(Compare(Op::LessOrEqual))),
    ("<", operator(Compare(Op::Less))),
    (">=", operator(Reversed(Op::LessOrEqual))),
    (">", operator(Reversed(Op::Less))),
    ("&&", operator(Operator::And)),
    ("&", operator(Operator::BitAnd)),
    ("||", operator(Operator::Or)),
    ("|", operator(Operator::BitOr)),
    ("~", operator(Operator::Invert)),
    ("?", operator(Operator::Question)),
    ("::", Kind::DoubleColon),
    (":", Kind::Colon),
    ("−", operator(Operator::Sub)),
    ("≠", operator(Compare(Op::Unequal))),
    ("≤", operator(Compare(Op::LessOrEqual))),
    ("≥", operator(Reversed(Op::LessOrEqual))),
];

/// For each byte, the index of the first of [`SYMBOLS`] that starts with it, or `SYMBOLS.len()` if none does.
const FIRST_SYMBOL: [u8; 256] = {
    let (mut first, mut index) = ([SYMBOLS.len() as u8; 256], SYMBOLS.len());
    while index > 0 {
        index -= 1;
        first[SYMBOLS[index].0.as_bytes()[0] as usize] = index as u8;
    }
    first
};

/// A token's kind and length, or the cause of an error.
type Scanned = Result<(Kind, usize), String>;

pub struct Lexer<'a> {
    source: &'a Source<'a>,
    dialect: &'static Dialect,
    trivia: Trivia<'a>,
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a Source<'a>, dialect: &'static Dialect) -> Self {
        Self { source, dialect, trivia: Trivia::new(source, dialect.syntax) }
    }

    /// Replaces `last` with the token that follows it, unless that is an error.
    pub fn advance(&mut self, last: &mut Token<'a>) -> Result<()> {
        let end_of_last = last.offset + last.text.len();
        let (offset, starts_line) = self.trivia.skip(end_of_last)?;
        let rest = &self.source.text[offset..];
        let is_spaced = offset > end_of_last;
        let mut value = 0.0;
        let scanned = match rest.as_bytes() {
            [] => {
                *last = Token { kind: Kind::End, value, text: "", offset: end_of_last, starts_line, is_spaced };
                return Ok(());
            }
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                let (literal, len) = number(rest, self.dialect.syntax)
                    .or_else(|cause| self.source.fail(offset, cause))?;
                value = literal.1;
                Ok((literal.0, len))
            }
            _ if rest.starts_with(starts_name) => self.name(rest, offset),
            _ if starts_line && self.is_fortran_mark(last, offset) => {
                Err("a sign in column 6 marks a continued line in Fortran, which is not supported: take \
                     out such marks, or indent this line otherwise if the sign is meant"
                    .into())
            }
            [b'+', b'+', ..] | [b'-', b'-', ..] if self.dialect.is_typed && is_increment(last, &rest[2..]) => {
                Err("increments and decrements are not supported: write `x = x + 1`".into())
            }
            _ => self.symbol(rest),
        };
        match scanned {
            Ok((kind, len)) => {
                *last = Token { kind, value, text: &rest[..len], offset, starts_line, is_spaced };
                Ok(())
            }
            Err(cause) => self.source.fail(offset, cause),
        }
    }

    /// Whether the line starts as Mathematica continues one of Fortran, and the text also makes sense
    /// without that mark.
    fn is_fortran_mark(&self, last: &Token, offset: usize) -> bool {
        let (before, rest) = self.source.text.split_at(offset);
        let [b'-' | b'*' | b'/', b' ', b' ', ..] = rest.as_bytes() else { return false };
        let has_operand = matches!(last.kind, Kind::Name | Kind::Close(_)) || last.kind.is_number();
        self.dialect.syntax.is_none()
            && !last.text.is_empty()
            && before.strip_suffix("     ").is_some_and(|it| it.ends_with(is_line_break))
            && (!has_operand || rest[1..].trim_start().starts_with(['+', '-', '*', '/', ')', ',']))
    }

    /// The name that starts `text`, with any modules before it.
    fn name(&self, text: &str, offset: usize) -> Scanned {
        let mut len = span(text, continues_name);
        loop {
            let rest = &text[len..];
            let separator = match rest.as_bytes() {
                [b'.', ..] => 1,
                [b':', b':', ..] if self.dialect.is_typed => 2,
                // Julia's functions that write to an argument end in `!`.
                [b'!', b'(', ..] if self.dialect.is(Syntax::Julia) => {
                    return Ok((Kind::Name, len + 1));
                }
                [b'"' | b'\'', ..] if matches!(&text[..len], "r" | "raw") => {
                    return self.symbol(rest).map(|(kind, rest)| (kind, len + rest));
                }
                _ => break,
            };
            if !rest[separator..].starts_with(starts_name) {
                break;
            }
            len += separator + span(&rest[separator..], continues_name);
        }
        let name = &text[..len];
        if !self.trivia.macros.is_empty()
            && let Some(&defined) = self.trivia.macros.get(name).filter(|at| **at < offset)
        {
            return Err(format!(
                "{} is a macro, from line {}, and macros are not supported: write it out, make it a \
                 `const double`, or run the preprocessor first",
                quoted(name),
                Diagnostic::new(self.source.text, defined, String::new()).line()
            ));
        }
        let word = self.dialect.words.iter().find(|(word, _)| *word == name);
        Ok((word.map_or(Kind::Name, |(_, it)| operator(*it)), len))
    }

    /// Whatever starts `text` that is no name and no number.
    #[inline(always)]
    fn symbol(&self, text: &str) -> Scanned {
        let syntax = self.dialect.syntax;
        match text.as_bytes() {
            [b'/', b'/', ..] if syntax.is_none() => Err(format!(
                "`//` differs between languages: {NAME_THE_SYNTAX}, or write `a / b` for Julia's fraction, \
                 `floor(a / b)` for Python's division, or `#` for a comment"
            )),
            [b'/', b'*', ..] if syntax.is_none() => {
                Err(format!("`/*` starts a comment in C: {NAME_THE_SYNTAX}"))
            }
            [b':', b'=', ..] => {
                Err("`:=` is Maple or Mathematica, which are not supported: write `=`".into())
            }
            // CasADi calls its temporaries `@1`, `@2` and so on.
            [b'@', b'0'..=b'9', ..] => Ok((Kind::Name, 1 + span(&text[1..], continues_name))),
            [b'@', ..] if self.dialect.has_tuples => {
                Ok((Kind::At, 1 + span(&text[1..], |c| continues_name(c) || c == '.')))
            }
            [b'`', ..] => Ok((Kind::Path, string(text, "`")?)),
            [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] if syntax.is_some() => {
                Ok((Kind::String, string(text, &text[..3])?))
            }
            [b'"', ..] if syntax.is_some() => Ok((Kind::String, string(text, "\"")?)),
            [b'\'', ..] if self.dialect.is(Syntax::Python) => {
                Ok((Kind::String, string(text, "'")?))
            }
            // Everything here works on each element, so Julia's dots change nothing.
            [b'.', ..] => match self.listed(&text[1..]) {
                Some((Kind::Assign, len)) => Ok((Kind::AssignEach, len + 1)),
                Some((kind @ (Kind::Operator(_) | Kind::Update(_) | Kind::OPEN), len)) => {
                    Ok((kind, len + 1))
                }
                _ => Err(unexpected(text)),
            },
            _ => self.listed(text).ok_or_else(|| unexpected(text)),
        }
    }

    #[inline(always)]
    fn listed(&self, text: &str) -> Option<(Kind, usize)> {
        let bytes = text.as_bytes();
        // For a symbol this short, a loop is faster than a call of `memcmp`.
        let starts = |(symbol, _): &&(&str, Kind)| {
            symbol.bytes().enumerate().all(|(at, byte)| bytes.get(at) == Some(&byte))
        };
        let common = &SYMBOLS[usize::from(FIRST_SYMBOL[usize::from(*bytes.first()?)])..];
        let own = self.dialect.symbols.iter().find(starts);
        let &(symbol, kind) = own.or_else(|| common.iter().find(starts))?;
        Some(match kind {
            Kind::Operator(it)
                if text[symbol.len()..].starts_with('=')
                    && it.arity() == 2
                    && !it.is_comparison() =>
            {
                (Kind::Update(it), symbol.len() + 1)
            }
            _ => (kind, symbol.len()),
        })
    }
}

/// Whether `++` or `--` changes a variable, if it stands between `last` and `rest`. In `a--b` it cannot.
fn is_increment(last: &Token, rest: &str) -> bool {
    let rest = rest.trim_start();
    match last.kind {
        Kind::Name | Kind::Close(_) => {
            !rest.starts_with(|c| continues_name(c) || c == '(' || c == '.')
        }
        kind => !kind.is_number() && rest.starts_with(starts_name),
    }
}

/// The length of the string that starts `text` with `quote`.
fn string(text: &str, quote: &str) -> Result<usize, String> {
    let mut at = quote.len();
    while let Some(rest @ [first, ..]) = text.as_bytes().get(at..) {
        if rest.starts_with(quote.as_bytes()) {
            return Ok(at + quote.len());
        }
        at += if *first == b'\\' { 2 } else { 1 };
    }
    Err(format!("this {quote} is never closed"))
}

fn unexpected(text: &str) -> String {
    let found = text.chars().next().unwrap_or_default();
    let advice = match found {
        '²' | '³' => ": write a power with `^`",
        '.' if text.starts_with("...") => {
            ": `...` is not supported, in a subscript, in a call, or as MATLAB's continued line"
        }
        '.' => ": fields and methods are not supported",
        _ => "",
    };
    format!("unexpected character {found:?}{advice}")
}
