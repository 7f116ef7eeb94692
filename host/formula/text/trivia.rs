//! What stands between tokens: spaces, comments, and the lines of C's preprocessor.
//!
//! Skipping the same stretch twice gives the same result, so the parser can look ahead and go back.

use super::dialect::Syntax;
use super::messages::{Source, quoted};
use super::names;
use super::token::{continues_name, span};
use crate::Result;
use hashbrown::HashMap;
use std::cell::OnceCell;

pub struct Trivia<'a> {
    source: &'a Source<'a>,
    syntax: Option<Syntax>,
    /// Where each macro is first defined.
    pub macros: HashMap<&'a str, usize>,
    /// Where the last `#endif` is, or 0. An `#if` after that is a comment.
    last_endif: OnceCell<usize>,
    /// Where the first `#=` is that is never closed. No later one is searched for past the end of its
    /// line, which would take quadratic time.
    unclosed: usize,
}

pub fn is_line_break(c: char) -> bool {
    c == '\n' || c == '\r'
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() && !is_line_break(c) || c == '\u{feff}'
}

/// The length of the rest of the line, without its break.
fn line(text: &str) -> usize {
    span(text, |c| !is_line_break(c))
}

/// The same, with the lines that a backslash joins to it in C.
fn joined_line(text: &str) -> usize {
    let mut end = line(text);
    while text[..end].ends_with('\\') && end < text.len() {
        end += if text[end..].starts_with("\r\n") { 2 } else { 1 };
        end += line(&text[end..]);
    }
    end
}

/// The name that starts `text`, and what follows it after any blanks.
fn word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_at(span(text, continues_name));
    (word, rest.trim_start_matches(is_blank))
}

/// The length of the comment `#= … =#` that starts `text`, if it is closed. Such comments nest.
fn julia_comment(text: &str, is_one_line: bool) -> Option<usize> {
    let (mut depth, mut at) = (0, 0);
    loop {
        match text.as_bytes().get(at..at + 2)? {
            b"#=" => (depth, at) = (depth + 1, at + 2),
            b"=#" if depth == 1 => return Some(at + 2),
            b"=#" => (depth, at) = (depth - 1, at + 2),
            [b'\n' | b'\r', _] if is_one_line => return None,
            _ => at += 1,
        }
    }
}

impl<'a> Trivia<'a> {
    pub fn new(source: &'a Source<'a>, syntax: Option<Syntax>) -> Self {
        Self {
            source,
            syntax,
            macros: HashMap::new(),
            last_endif: OnceCell::new(),
            unclosed: usize::MAX,
        }
    }

    /// The offset of the first token from `offset` on, and whether a line ends before it.
    #[inline]
    pub fn skip(&mut self, mut offset: usize) -> Result<(usize, bool)> {
        let (is_first, is_c) = (offset == 0, self.syntax == Some(Syntax::C));
        let mut ended = false;
        loop {
            let rest = &self.source.text[offset..];
            offset += match rest.as_bytes() {
                [b' ', ..] => 1,
                [b'\n' | b'\r', ..] => {
                    ended = true;
                    1
                }
                [b'#', ..] => self.after_hash(offset, ended || is_first)?,
                [b'/', b'/', ..] if is_c => joined_line(rest),
                [b'/', b'*', ..] if is_c => {
                    let Some(inside) = rest[2..].find("*/") else {
                        return self
                            .source
                            .fail(offset, "this comment is never closed: expected `*/`");
                    };
                    ended |= rest[..inside + 2].contains(is_line_break);
                    inside + 4
                }
                // An attribute, such as `[[maybe_unused]]`.
                [b'[', b'[', ..] if is_c => match rest.find("]]") {
                    Some(inside) => inside + 2,
                    None => {
                        return self
                            .source
                            .fail(offset, "this `[[` is never closed: expected `]]`");
                    }
                },
                [b'\\', b'\r', b'\n', ..] => 3,
                [b'\\', b'\n' | b'\r', ..] => 2,
                [b'!'..=b'~', ..] => return Ok((offset, ended)),
                _ => match rest.chars().next().filter(|c| is_blank(*c)) {
                    Some(blank) => blank.len_utf8(),
                    None => return Ok((offset, ended)),
                },
            };
        }
    }

    /// The length of the comment or the directive whose `#` is at `offset`.
    fn after_hash(&mut self, offset: usize, starts_line: bool) -> Result<usize> {
        let rest = &self.source.text[offset..];
        match self.syntax {
            None | Some(Syntax::Julia) if rest.starts_with("#=") => {
                Ok(self.block_comment(offset, starts_line).unwrap_or_else(|| line(rest)))
            }
            None | Some(Syntax::C) if starts_line => self.directive(offset),
            _ => Ok(line(rest)),
        }
    }

    /// Outside Julia, `#====` is a ruled line, and not the start of a longer comment.
    fn block_comment(&mut self, offset: usize, starts_line: bool) -> Option<usize> {
        let rest = &self.source.text[offset..];
        let is_ruled = self.syntax.is_none() && rest.starts_with("#==");
        if is_ruled && starts_line {
            return None;
        }
        if is_ruled || offset >= self.unclosed {
            return julia_comment(rest, true);
        }
        let len = julia_comment(rest, false);
        if len.is_none() {
            self.unclosed = offset;
        }
        len
    }

    /// The name of the directive on `line`, and its argument. Outside C, a space after `#` makes a comment.
    fn directive_on(&self, line: &'a str) -> Option<(&'a str, &'a str)> {
        let rest = line.trim_start_matches(is_blank).strip_prefix('#')?;
        Some(word(if self.syntax.is_some() { rest.trim_start_matches(is_blank) } else { rest }))
    }

    /// Each line from `offset` on, with its offset.
    fn lines(&self, offset: usize) -> impl Iterator<Item = (usize, &'a str)> + use<'a> {
        self.source.text[offset..].split_inclusive(is_line_break).scan(offset, |end, line| {
            *end += line.len();
            Some((*end - line.len(), line))
        })
    }

    /// The length of a directive, with any lines that it leaves out.
    fn directive(&mut self, offset: usize) -> Result<usize> {
        let rest = &self.source.text[offset..];
        let own = line(rest);
        let (name, argument) = self.directive_on(&rest[..own]).unwrap_or_default();
        if name == "define" && self.syntax.is_some() {
            self.macros.entry(word(argument).0).or_insert(offset);
            return Ok(joined_line(rest));
        }
        if name == "undef" && self.macros.contains_key(word(argument).0) {
            return self
                .source
                .fail(offset, "macros are not supported: run the preprocessor first");
        }
        if !matches!(name, "if" | "ifdef" | "ifndef" | "else" | "elif")
            || offset >= self.last_endif()
        {
            return Ok(own);
        }
        // Only the end of a branch that was taken leads to `#else` or `#elif`.
        let is_done = matches!(name, "else" | "elif");
        if !is_done && self.condition(name, argument, offset)? {
            return Ok(own);
        }
        let mut depth = 0;
        for (start, line) in self.lines(offset + own) {
            let is_next = match self.directive_on(line).unwrap_or_default() {
                ("if" | "ifdef" | "ifndef", _) => {
                    depth += 1;
                    false
                }
                ("endif", _) if depth > 0 => {
                    depth -= 1;
                    false
                }
                ("endif", _) => true,
                ("else", _) => depth == 0 && !is_done,
                ("elif", argument) => {
                    depth == 0 && !is_done && self.condition("if", argument, start)?
                }
                _ => false,
            };
            if is_next {
                return Ok(start + self::line(line) - offset);
            }
        }
        self.source.fail(offset, format!("this `#{name}` has no `#endif`"))
    }

    fn last_endif(&self) -> usize {
        let is_endif = |line| self.directive_on(line).is_some_and(|(name, _)| name == "endif");
        let find =
            || self.lines(0).filter(|(_, line)| is_endif(line)).last().map_or(0, |(at, _)| at);
        *self.last_endif.get_or_init(find)
    }

    /// Whether the lines after an `#if`, `#ifdef` or `#ifndef` count, where the text alone decides that.
    fn condition(&self, directive: &str, argument: &str, offset: usize) -> Result<bool> {
        let (name, rest) = word(argument);
        let is_alone = rest.trim().is_empty() || rest.starts_with("//") || rest.starts_with("/*");
        let is_defined = self.macros.get(name).is_some_and(|at| *at < offset)
            || name.starts_with("M_")
                && names::constant(name).or(names::default_value(name)).is_some();
        let is_guard = || {
            let next = self.lines(offset).skip(1).find(|(_, line)| !line.trim().is_empty());
            let next = next.and_then(|(_, line)| self.directive_on(line));
            next.is_some_and(|(directive, argument)| {
                directive == "define" && word(argument).0 == name
            })
        };
        match (directive, name) {
            ("if", "0" | "1") if is_alone => Ok(name == "1"),
            ("ifdef" | "ifndef", _) if is_defined => Ok(directive == "ifdef"),
            ("ifdef" | "ifndef", "__cplusplus") => Ok(directive == "ifndef"),
            ("ifndef", _) if is_guard() => Ok(true),
            _ => {
                let condition = quoted(format!("#{directive} {argument}").trim());
                let cause = format!(
                    "{condition} depends on macros, which are not supported: keep only the lines that \
                     count, or run the preprocessor first"
                );
                self.source.fail(offset, cause)
            }
        }
    }
}
