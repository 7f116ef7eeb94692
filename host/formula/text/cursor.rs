//! The parser's place among the tokens.

use super::dialect::Dialect;
use super::lex::Lexer;
use super::messages::{Source, quoted};
use super::token::{Kind, Token};
use crate::Result;

pub struct Cursor<'a> {
    source: &'a Source<'a>,
    lexer: Lexer<'a>,
    /// The token that comes next.
    pub token: Token<'a>,
    /// The kind of the one before it.
    pub previous: Kind,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a Source<'a>, dialect: &'static Dialect) -> Result<Self> {
        let mut lexer = Lexer::new(source, dialect);
        let mut token = Token {
            kind: Kind::Semicolon,
            value: 0.0,
            text: "",
            offset: 0,
            starts_line: true,
            is_spaced: true,
        };
        lexer.advance(&mut token)?;
        token.starts_line = true;
        Ok(Self { source, lexer, token, previous: Kind::Semicolon })
    }

    #[inline]
    pub fn take(&mut self) -> Result<Token<'a>> {
        let token = self.token;
        self.lexer.advance(&mut self.token)?;
        self.previous = token.kind;
        Ok(token)
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.token.kind == kind
    }

    pub fn is_word(&self, word: &str) -> bool {
        self.is(Kind::Name) && self.token.text == word
    }

    /// Takes the next token if it is of this kind.
    pub fn take_if(&mut self, kind: Kind) -> Result<bool> {
        Ok(self.is(kind) && self.take().map(|_| true)?)
    }

    /// Takes the next token, which must be of this kind. `what` describes it.
    pub fn expect(&mut self, kind: Kind, what: &str) -> Result<Token<'a>> {
        if self.is(kind) { self.take() } else { self.expected(what, self.token) }
    }

    pub fn expected<T>(&self, what: &str, found: Token) -> Result<T> {
        let cause = match found.kind {
            Kind::End => format!("expected {what}, but the text ends"),
            _ => format!("expected {what}, found {}", quoted(found.text)),
        };
        self.source.fail(found.offset, cause)
    }

    /// The tokens from the next one on, without taking them. They stop before the end or an error.
    pub fn ahead(&mut self) -> impl Iterator<Item = Token<'a>> {
        let mut last: Option<Token> = None;
        std::iter::from_fn(move || {
            match &mut last {
                None => last = Some(self.token),
                Some(last) => self.lexer.advance(last).ok()?,
            }
            last.filter(|token| token.kind != Kind::End)
        })
    }

    /// The kind of the token after the next one.
    pub fn peek(&mut self) -> Kind {
        self.ahead().nth(1).map_or(Kind::End, |token| token.kind)
    }

    /// Takes tokens, with whatever they enclose in brackets, up to one that passes `is_end`. A bracket that
    /// closes an earlier one also stops it.
    pub fn skip_until(&mut self, is_end: impl Fn(&Token) -> bool) -> Result<()> {
        let mut depth = 0;
        loop {
            match self.token.kind {
                Kind::End => return Ok(()),
                _ if depth == 0 && is_end(&self.token) => return Ok(()),
                Kind::Close(_) if depth == 0 => return Ok(()),
                Kind::Close(_) => depth -= 1,
                Kind::Open(_) => depth += 1,
                _ => {}
            }
            self.take()?;
        }
    }

    pub fn skip_statement(&mut self) -> Result<()> {
        self.skip_until(|token| token.starts_line || token.kind == Kind::Semicolon)
    }

    /// Takes C++'s `<…>`, and returns the names in it.
    pub fn template_arguments(&mut self) -> Result<Vec<&'a str>> {
        let (mut names, mut depth) = (Vec::new(), 0);
        loop {
            let token = self.take()?;
            match token.kind {
                Kind::LESS => depth += 1,
                Kind::GREATER if depth == 1 => return Ok(names),
                Kind::GREATER if depth > 1 => depth -= 1,
                Kind::Name if depth > 0 => names.push(token.text),
                Kind::End | Kind::Semicolon => return self.expected("`>`", token),
                _ if depth == 0 => return self.expected("`<`", token),
                _ => {}
            }
        }
    }
}
