//! Turning an encoded message into text. The GPU formats nothing, so `core::fmt` does it here.

use super::std::string::{String, ToString};
use super::std::{format, iter};
use crate::barrier::Meeting;
use crate::fault::tag;
use core::fmt::{Debug, Display, LowerExp, UpperExp};

/// Calls `each_line` with each line and whether it is for standard error, and returns the text after the
/// last. A value that is cut short is left out.
pub fn decode(mut rest: &[u8], mut each_line: impl FnMut(&str, bool)) -> String {
    let (mut text, mut spec) = (String::new(), Spec::default());
    loop {
        let text_len = rest.iter().position(|byte| *byte >= tag::FIRST).unwrap_or(rest.len());
        text += &String::from_utf8_lossy(&rest[..text_len]);
        let Some(([kind, bytes @ ..], after)) = rest[text_len..].split_first_chunk::<9>() else {
            return text;
        };
        let bits = u64::from_le_bytes(*bytes);
        rest = after;
        let mut string =
            || String::from_utf8_lossy(rest.split_off(..bits as usize).unwrap_or_default());
        match *kind {
            tag::END => each_line(&core::mem::take(&mut text), bits != 0),
            tag::SPEC => spec = Spec::parse(&string()),
            tag::TEXT => text += &spec.quotable(&*string()),
            tag::CHAR => text += &spec.quotable(char::from_u32(bits as u32).unwrap_or_default()),
            tag::BOOL => text += &spec.text(&(bits != 0).to_string()),
            tag::MEETING => {
                text += Meeting::ALL.get(bits as usize).map_or("barrier", |it| it.name())
            }
            tag::F32 => text += &spec.number(f32::from_bits(bits as u32)),
            tag::F64 => text += &spec.number(f64::from_bits(bits)),
            tag::SIGNED => text += &spec.number(bits as i64),
            _ => text += &spec.unsigned(bits),
        }
    }
}

/// What follows the `:` of a placeholder. The compiler has checked it.
#[derive(Default)]
struct Spec {
    fill: Option<char>,
    align: Option<char>,
    has_plus: bool,
    has_prefix: bool,
    has_zeros: bool,
    width: usize,
    precision: Option<usize>,
    /// Such as `e` or `x`.
    kind: Option<char>,
    is_debug: bool,
}

impl Spec {
    fn parse(mut rest: &str) -> Self {
        const ALIGNMENTS: [char; 3] = ['<', '^', '>'];
        let mut chars = rest.chars();
        let fill = chars.next().filter(|_| chars.as_str().starts_with(ALIGNMENTS));
        rest = &rest[fill.map_or(0, char::len_utf8)..];
        let mut take = |options: &[char]| {
            let found = rest.chars().next().filter(|next| options.contains(next))?;
            rest = &rest[1..];
            Some(found)
        };
        let (align, has_plus) = (take(&ALIGNMENTS), take(&['+', '-']) == Some('+'));
        let (has_prefix, has_zeros) = (take(&['#']).is_some(), take(&['0']).is_some());
        let numbers = rest.trim_end_matches(|it: char| !it.is_ascii_digit());
        let (width, precision) = numbers.split_once('.').unwrap_or((numbers, ""));
        let (width, precision) = (width.parse().unwrap_or(0), precision.parse().ok());
        let kind = rest[numbers.len()..].chars().find(char::is_ascii_alphabetic);
        let is_debug = rest.ends_with('?');
        Self { fill, align, has_plus, has_prefix, has_zeros, width, precision, kind, is_debug }
    }

    fn padded(&self, text: &str, usual_align: char) -> String {
        let room = self.width.saturating_sub(text.chars().count());
        let before = match self.align.unwrap_or(usual_align) {
            '<' => 0,
            '^' => room / 2,
            _ => room,
        };
        let fill = |count| iter::repeat_n(self.fill.unwrap_or(' '), count);
        fill(before).chain(text.chars()).chain(fill(room - before)).collect()
    }

    fn text(&self, text: &str) -> String {
        self.padded(
            &String::from_iter(text.chars().take(self.precision.unwrap_or(usize::MAX))),
            '<',
        )
    }

    fn quotable(&self, value: impl Display + Debug) -> String {
        if self.is_debug { format!("{value:?}") } else { self.text(&value.to_string()) }
    }

    fn number(&self, value: impl Display + Debug + LowerExp + UpperExp) -> String {
        let text = match (self.kind, self.precision) {
            (Some('e'), None) => format!("{value:e}"),
            (Some('E'), None) => format!("{value:E}"),
            (_, None) if self.is_debug => format!("{value:?}"),
            (_, None) => format!("{value}"),
            (Some('e'), Some(digits)) => format!("{value:.digits$e}"),
            (Some('E'), Some(digits)) => format!("{value:.digits$E}"),
            (_, Some(digits)) => format!("{value:.digits$}"),
        };
        match text.strip_prefix('-') {
            Some(digits) => self.signed("-", "", digits),
            None => self.signed(if self.has_plus && text != "NaN" { "+" } else { "" }, "", &text),
        }
    }

    fn unsigned(&self, value: u64) -> String {
        let (prefix, digits) = match self.kind {
            Some('b') => ("0b", format!("{value:b}")),
            Some('o') => ("0o", format!("{value:o}")),
            Some('x') => ("0x", format!("{value:x}")),
            Some('X') => ("0x", format!("{value:X}")),
            _ => return self.number(value),
        };
        self.signed(
            if self.has_plus { "+" } else { "" },
            if self.has_prefix { prefix } else { "" },
            &digits,
        )
    }

    fn signed(&self, sign: &str, prefix: &str, digits: &str) -> String {
        let width =
            if self.has_zeros { self.width.saturating_sub(sign.len() + prefix.len()) } else { 0 };
        self.padded(&format!("{sign}{prefix}{digits:0>width$}"), '>')
    }
}
