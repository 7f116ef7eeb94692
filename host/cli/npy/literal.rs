//! The tokens of a Python literal, which is what a header is.
//!
//! It reads each byte once, and never goes back or recurses, so no text can make it slow.

use anyhow::{Context, Result, bail, ensure};

#[derive(Debug, PartialEq)]
pub enum Token {
    /// `(`, `[` or `{`. Each has its [`Close`](Self::Close).
    Open(u8),
    Close,
    Comma,
    Colon,
    Plus,
    Minus,
    /// One that is too large is `i128::MAX`.
    Integer(i128),
    Bool(bool),
    Text(String),
    /// A value that no field of a header can have, such as a float.
    Other,
}

/// A bracket that is not closed yet.
struct Bracket {
    closer: u8,
    /// The index of its token.
    at: usize,
    has_comma: bool,
    has_sum: bool,
}

/// The tokens of `text`. Adjacent strings are joined, and parentheses that only group are left out.
pub fn tokens(mut text: &[u8]) -> Result<Vec<Token>> {
    // `None` is a parenthesis that turned out only to group.
    let mut tokens: Vec<Option<Token>> = Vec::new();
    let mut open: Vec<Bracket> = Vec::new();
    while let Some(&first) = text.first() {
        if first.is_ascii_alphanumeric() || b"_.'\"".contains(&first) {
            match (value(&mut text)?, tokens.last_mut()) {
                (Token::Text(more), Some(Some(Token::Text(start)))) => start.push_str(&more),
                (token, _) => tokens.push(Some(token)),
            }
            continue;
        }
        text = &text[1..];
        let token = match first {
            b' ' | b'\t' | b'\n' | b'\r' | b'\x0c' => continue,
            b'\\' if matches!(text, [b'\n' | b'\r', ..]) => continue,
            b'#' => {
                take_while(&mut text, |byte| byte != b'\n' && byte != b'\r');
                continue;
            }
            b'(' | b'[' | b'{' => {
                let closer = match first {
                    b'(' => b')',
                    b'[' => b']',
                    _ => b'}',
                };
                open.push(Bracket { closer, at: tokens.len(), has_comma: false, has_sum: false });
                Token::Open(first)
            }
            b')' | b']' | b'}' => {
                let bracket = open.pop().filter(|bracket| bracket.closer == first);
                let bracket = bracket.context("its brackets do not match")?;
                if first == b')' && !bracket.has_comma && bracket.at + 1 < tokens.len() {
                    ensure!(!bracket.has_sum, "it has a sum in parentheses");
                    tokens[bracket.at] = None;
                    continue;
                }
                Token::Close
            }
            b',' => Token::Comma,
            b':' => Token::Colon,
            b'+' => Token::Plus,
            b'-' => Token::Minus,
            _ => bail!("it has an unexpected `{}`", first.escape_ascii()),
        };
        if let Some(bracket) = open.last_mut() {
            bracket.has_comma |= token == Token::Comma;
            bracket.has_sum |= matches!(first, b'+' | b'-') && bracket.at + 1 < tokens.len();
        }
        tokens.push(Some(token));
    }
    ensure!(open.is_empty(), "a bracket is not closed");
    Ok(tokens.into_iter().flatten().collect())
}

fn take_while<'a>(text: &mut &'a [u8], test: impl Fn(u8) -> bool) -> &'a [u8] {
    let (taken, rest) = text.split_at(text.iter().take_while(|byte| test(**byte)).count());
    *text = rest;
    taken
}

/// Takes a number, a word, or a string with its prefix.
fn value(text: &mut &[u8]) -> Result<Token> {
    let word = take_while(text, |byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
    Ok(match (word, *text) {
        (b"" | b"u" | b"U", [b'\'' | b'"', ..]) => Token::Text(string(text, false)?),
        (b"r" | b"R", [b'\'' | b'"', ..]) => Token::Text(string(text, true)?),
        (_, [b'\'' | b'"', ..]) => string(text, true).map(|_| Token::Other)?,
        (b"True", _) => Token::Bool(true),
        (b"False", _) => Token::Bool(false),
        _ => integer(word).map_or(Token::Other, Token::Integer),
    })
}

fn integer(word: &[u8]) -> Option<i128> {
    // Python 2 ends a long integer with `L`.
    let (radix, digits) = match word.strip_suffix(b"L").unwrap_or(word) {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', b'o' | b'O', digits @ ..] => (8, digits),
        [b'0', b'b' | b'B', digits @ ..] => (2, digits),
        digits @ [b'0'..=b'9', ..] => (10, digits),
        _ => return None,
    };
    if digits.last().is_none_or(|last| *last == b'_') {
        return None;
    }
    digits.iter().filter(|byte| **byte != b'_').try_fold(0_i128, |value, byte| {
        let digit = char::from(*byte).to_digit(radix)?;
        Some(value.saturating_mul(radix.into()).saturating_add(digit.into()))
    })
}

/// Takes a string from its opening quote. Only ASCII means anything in a header, so other bytes are
/// read as Latin-1 whatever the version.
fn string(text: &mut &[u8], is_raw: bool) -> Result<String> {
    let triple = [text[0]; 3];
    let quote = if text.starts_with(&triple) { &triple[..] } else { &triple[..1] };
    *text = &text[quote.len()..];
    let mut string = String::new();
    while !text.starts_with(quote) {
        let byte = *text.split_off_first().context("a string is not closed")?;
        match byte {
            b'\\' if is_raw => {
                string.push('\\');
                string.extend(text.split_off_first().copied().map(char::from));
            }
            b'\\' => string.extend(escape(text)),
            _ => string.push(byte.into()),
        }
    }
    *text = &text[quote.len()..];
    Ok(string)
}

/// Takes what follows a backslash, and gives the character that it stands for. An escape that no
/// key or type can have, such as `\t`, keeps its backslash.
fn escape(text: &mut &[u8]) -> Option<char> {
    let (skipped, character) = match **text {
        [b'\r', b'\n', ..] => (2, None),
        [b'\n' | b'\r', ..] => (1, None),
        [byte @ (b'\\' | b'\'' | b'"'), ..] => (1, Some(byte.into())),
        [b'0'..=b'7', ..] => return Some(code_point(text, 0, 8, 3)),
        [b'x', ..] => return Some(code_point(text, 1, 16, 2)),
        [b'u', ..] => return Some(code_point(text, 1, 16, 4)),
        [b'U', ..] => return Some(code_point(text, 1, 16, 8)),
        _ => (0, Some('\\')),
    };
    *text = &text[skipped..];
    character
}

/// Takes `skipped` bytes, and then up to `most` digits.
fn code_point(text: &mut &[u8], skipped: usize, radix: u32, most: usize) -> char {
    let digits = text[skipped..].iter().take(most).map_while(|it| char::from(*it).to_digit(radix));
    let (count, code) = digits.fold((0, 0), |(count, code), it| (count + 1, code * radix + it));
    *text = &text[skipped + count..];
    char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)
}
