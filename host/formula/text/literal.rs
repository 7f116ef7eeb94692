//! Numbers, as each syntax writes them.

use super::dialect::Syntax;
use super::messages::quoted;
use super::token::{Kind, Type, continues_name, span};
use std::borrow::Cow;
use warpwise_gpu::kernels::formula::fits_double;

/// A number's kind of token, and its value.
type Literal = (Kind, f64);

/// The number that starts `text` and its length, or the cause of an error.
pub fn number(text: &str, syntax: Option<Syntax>) -> Result<(Literal, usize), String> {
    let (is_c, is_julia) = (syntax == Some(Syntax::C), syntax == Some(Syntax::Julia));
    let has_separators = is_julia || syntax == Some(Syntax::Python);
    let bytes = text.as_bytes();
    let digits = |mut at: usize| loop {
        match bytes[at..] {
            [b'0'..=b'9', ..] => at += 1,
            [b'_', b'0'..=b'9', ..] if has_separators => at += 1,
            _ => break at,
        }
    };
    // The end of an exponent that starts at `at` with one of `letters`.
    let exponent = |at: usize, letters: &[u8]| match bytes[at..] {
        [letter, b'+' | b'-', b'0'..=b'9', ..] if letters.contains(&letter) => Some(digits(at + 2)),
        [letter, b'0'..=b'9', ..] if letters.contains(&letter) => Some(digits(at + 1)),
        _ => None,
    };
    let is_hex =
        syntax.is_some() && matches!(bytes, [b'0', b'x' | b'X', it, ..] if it.is_ascii_hexdigit());
    let whole = if is_hex { 2 + span(&text[2..], |c| c.is_ascii_hexdigit()) } else { digits(0) };
    let mut end =
        if bytes.get(whole) == Some(&b'.') && !is_hex { digits(whole + 1) } else { whole };
    if let Some(end) = exponent(end, b"dD") {
        let written = quoted(&text[..end]);
        return Err(format!(
            "{written} is Fortran, which is not supported: write `e` for an exponent"
        ));
    }
    let single = exponent(end, b"f").filter(|_| is_julia);
    end = single.or(exponent(end, b"eE")).unwrap_or(end);
    let is_integer = end == whole;
    if let Some(end) = exponent(end, b"f").filter(|_| !is_integer && !is_julia) {
        return Err(format!(
            "{} means one thing in Julia and another in C: write `e` for an exponent, or leave out \
             the `f`",
            quoted(&text[..end])
        ));
    }
    let len = match is_integer {
        true if is_c => end + span(&text[end..], |c| "uUlL".contains(c)),
        false if !is_julia => end + usize::from(text[end..].starts_with(['f', 'F', 'l', 'L'])),
        _ => end,
    };
    if text[end..len].contains(['u', 'U']) || is_hex && text[end..].starts_with(['.', 'p', 'P']) {
        return Err("unsigned integers and hexadecimal floats are not supported".into());
    }
    check_end(text, len, is_julia && !is_hex)?;

    let written = &text[..end];
    let written = match has_separators && written.contains(['_', 'f']) && !is_hex {
        true => Cow::Owned(written.replace('_', "").replace('f', "e")),
        false => Cow::Borrowed(written),
    };
    let is_single = single.is_some() || is_c && text[end..len].eq_ignore_ascii_case("f");
    let literal = match &*written {
        _ if is_hex => integer(&written[2..], 16),
        _ if is_c && is_integer && written.starts_with('0') => {
            let octal = integer(&written, 8);
            Some(octal.ok_or_else(|| {
                format!("{} starts with 0, so it is octal in C", quoted(&written))
            })?)
        }
        _ if is_integer => {
            integer(&written, 10).or_else(|| real(written.parse().ok(), Type::Integer))
        }
        _ if is_single => real(written.parse::<f32>().ok().map(f64::from), Type::Real),
        _ => real(written.parse().ok(), Type::Real),
    };
    let limit = if is_single { "f32" } else { "f64" };
    literal
        .map(|literal| (literal, len))
        .ok_or_else(|| format!("{} is too large for {limit}", quoted(&text[..end])))
}

fn integer(digits: &str, radix: u32) -> Option<Literal> {
    let value = u64::from_str_radix(digits, radix).ok()?;
    let kind = match fits_double(value, false) {
        true => Kind::Number(Type::Integer),
        false => Kind::RoundedInteger,
    };
    Some((kind, value as f64))
}

fn real(value: Option<f64>, of: Type) -> Option<Literal> {
    value.filter(|value| value.is_finite()).map(|value| (Kind::Number(of), value))
}

/// Nothing like a name may touch a number of length `len`, unless that makes a product. The dot of an
/// operator such as `.*` may.
fn check_end(text: &str, len: usize, juxtaposes: bool) -> Result<(), String> {
    let rest = &text[len..];
    let name = &rest[..span(rest, continues_name)];
    let is_operator = matches!(rest.as_bytes(), [b'.', it, ..] if b"+-*/^%<>=!&|".contains(it));
    let is_imaginary = name == "im" || !juxtaposes && matches!(name, "i" | "j" | "J");
    if !is_imaginary && (is_operator || !rest.starts_with('.') && (name.is_empty() || juxtaposes)) {
        return Ok(());
    }
    let written = quoted(&text[..len + span(rest, |c| continues_name(c) || c == '.')]);
    Err(match name {
        _ if is_imaginary => {
            format!("{written} is imaginary, and complex numbers are not supported")
        }
        _ if name.starts_with('_') && text[..len].contains('.') => {
            format!("{written} is Fortran, which is not supported: leave out the kind")
        }
        _ => format!("{written} is not a number; a product needs `*`"),
    })
}
