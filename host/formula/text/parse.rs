//! From a text's statements and blocks to a graph.
//!
//! The open blocks are on a stack, so nothing recurses. One function may stand around the code. Its
//! parameters are the inputs.

use super::assignment;
use super::declaration::{self, Outcome};
use super::dialect::{Blocks, Dialect, Keyword, Syntax, language_of};
use super::expression::{Reader, STRAY_ASSIGN, STRAY_COMMA};
use super::messages::{NAME_THE_SYNTAX, Source, quoted};
use super::results::{self, Returns};
use super::token::{Bracket, Kind, Token};
use super::types::Class;
use crate::Result;
use crate::formula::graph::{Graph, Id};

const OPEN_BLOCK: Kind = Kind::Open(Bracket::Curly);
const CLOSE_BLOCK: Kind = Kind::Close(Bracket::Curly);

#[derive(Clone, Copy, PartialEq)]
enum Body {
    Block,
    Function,
    /// The branches of an `if` with this condition.
    Then(Id),
    Else(Id),
}

/// What ends a body.
#[derive(Clone, Copy, PartialEq)]
enum End {
    Brace,
    Keyword,
    /// The end of its one statement.
    Statement,
    /// A line that is indented no more than the head is. `body` is the indentation of its own lines.
    Dedent {
        head: usize,
        body: Option<usize>,
    },
}

#[derive(Clone, Copy)]
struct Frame {
    body: Body,
    end: End,
    offset: usize,
    /// Whether it comes from `elseif` or `elif`, so that the frame around it ends with it.
    is_chained: bool,
}

struct Parser<'a> {
    reader: Reader<'a>,
    frames: Vec<Frame>,
    returns: Returns<'a>,
    /// Whether a function has started, and whether it has ended.
    has_function: bool,
    is_after_function: bool,
    /// The offset of a statement with no name. It is the result, so nothing may follow it.
    unnamed: Option<usize>,
    /// That of the line on which the latest statement starts.
    indentation: usize,
    /// Whether the latest statement ended with its line, and had a value that a sign could go on with.
    is_open_ended: bool,
}

pub fn parse(text: &str, syntax: Option<Syntax>) -> Result<Graph> {
    let source = Source::new(text);
    let mut parser = Parser {
        reader: Reader::new(&source, Dialect::of(syntax))?,
        frames: Vec::new(),
        returns: Returns::default(),
        has_function: false,
        is_after_function: false,
        unnamed: None,
        indentation: 0,
        is_open_ended: false,
    };
    loop {
        parser.close_dedented()?;
        let first = parser.reader.cursor.token;
        if first.kind == Kind::End {
            break;
        }
        parser.statement().or_else(|error| parser.check_language(first).and(Err(error)))?;
    }
    if let Some(Frame { end, offset, .. }) = parser.frames.last() {
        let expected = match end {
            End::Brace => "`}`",
            End::Keyword => "`end`",
            _ => "a statement",
        };
        return source.fail(*offset, format!("this is never closed: expected {expected}"));
    }
    results::finish(parser.reader.scope, parser.returns, parser.has_function)
}

impl Parser<'_> {
    fn fail<T>(&self, offset: usize, cause: impl Into<String>) -> Result<T> {
        self.reader.source.fail(offset, cause)
    }

    /// For a statement that could not be read: fails if its first word belongs to another language.
    fn check_language(&self, first: Token) -> Result<()> {
        let Reader { source, dialect, types, .. } = &self.reader;
        let rest = source.text[first.offset + first.text.len()..].trim_start_matches([' ', '\t']);
        let is_own = dialect.keyword(first.text).is_some()
            || dialect.is_typed && types.class_of([first.text]) != Class::Unknown;
        if first.kind != Kind::Name || is_own || rest.starts_with(['=', '+', '-', '/', '[']) {
            return Ok(());
        }
        let word = quoted(first.text);
        match language_of(first.text) {
            Some(language @ ("Fortran" | "Rust" | "Maple")) => self.fail(
                first.offset,
                format!("{word} starts a statement of {language}, which is not supported"),
            ),
            Some(language) => self.fail(
                first.offset,
                format!("{word} starts a statement of {language}: {NAME_THE_SYNTAX}"),
            ),
            None if matches!(first.text, "for" | "while" | "do" | "DO") => {
                self.fail(first.offset, "loops are not supported")
            }
            None => Ok(()),
        }
    }

    fn statement(&mut self) -> Result<()> {
        let (first, dialect) = (self.reader.cursor.token, self.reader.dialect);
        let follows_value = std::mem::take(&mut self.is_open_ended);
        self.reader.signs_continue_beyond = match dialect.syntax {
            Some(Syntax::Julia) => Some(usize::MAX),
            Some(Syntax::Python) => Some(self.indentation),
            _ => None,
        };
        let keyword =
            dialect.keyword(first.text).filter(|_| !self.reader.cursor.peek().is_assignment());
        match (first.kind, keyword) {
            (Kind::Name, Some(keyword)) => return self.keyword(keyword),
            (Kind::Semicolon, _) => return self.end_statement(),
            // A docstring.
            (Kind::String, _) => {
                return self.reader.cursor.take().and_then(|_| self.end_statement());
            }
            (Kind::At, _) if dialect.is(Syntax::Python) => {
                self.reader.cursor.take()?;
                return self.reader.cursor.skip_statement();
            }
            (Kind::At, _) => {
                return self.reader.check_macro(first).and(self.reader.cursor.take().map(drop));
            }
            (OPEN_BLOCK, _) if dialect.blocks == Blocks::Braces => {
                self.reader.cursor.take()?;
                return self.open(Body::Block, End::Brace, first.offset);
            }
            (CLOSE_BLOCK, _) if dialect.blocks == Blocks::Braces => {
                self.reader.cursor.take()?;
                return self.close_at(End::Brace, first);
            }
            _ => {}
        }
        if declaration::is_next(&mut self.reader) {
            return self.declaration(first);
        }
        self.check_place(first)?;
        if declaration::is_short_function(&mut self.reader) {
            declaration::function(&mut self.reader)?;
            self.reader.cursor.expect(Kind::Assign, "`=`")?;
            return self.open(Body::Function, End::Statement, first.offset);
        }
        if self.is_lambda() {
            (0..3).try_for_each(|_| self.reader.cursor.take().map(drop))?;
            declaration::parameters(&mut self.reader, Kind::Colon)?;
            return self.open(Body::Function, End::Statement, first.offset);
        }
        if dialect.is_typed
            && self.reader.cursor.ahead().take(2).map(|it| it.text).eq(["(", "void"])
        {
            self.reader.cursor.skip_until(|it| it.kind == Kind::Semicolon)?;
        } else if assignment::is_next(&mut self.reader, true) {
            assignment::assignment(&mut self.reader)?;
            // CasADi puts commas between its statements.
            if first.text.starts_with('@') && self.reader.cursor.take_if(Kind::Comma)? {
                return Ok(());
            }
        } else {
            self.unnamed_value(first, follows_value && first.kind.is_sign())?;
        }
        self.end_value()
    }

    /// Fails if no code can stand here.
    fn check_place(&self, first: Token) -> Result<()> {
        if self.is_after_function {
            return self.fail(
                first.offset,
                "a formula is one function, and no code or other function can follow it",
            );
        }
        let cause = "this value is never used: name it with `name = `, or join it to the next line with \
                     an operator";
        self.unnamed.map_or(Ok(()), |offset| self.fail(offset, cause))
    }

    fn declaration(&mut self, first: Token) -> Result<()> {
        self.check_place(first)?;
        match declaration::declaration(&mut self.reader, self.has_function)? {
            Outcome::Statement => self.end_statement(),
            Outcome::Function(ty) => {
                self.returns.ty = ty;
                self.open(Body::Function, End::Brace, first.offset)
            }
        }
    }

    /// Whether Python's `f = lambda x: …` comes next.
    fn is_lambda(&mut self) -> bool {
        self.reader.dialect.is(Syntax::Python) && {
            let mut ahead = self.reader.cursor.ahead().skip(1);
            ahead.next().is_some_and(|it| it.kind == Kind::Assign)
                && ahead.next().is_some_and(|it| it.text == "lambda")
                && ahead.next().is_some_and(|it| it.kind == Kind::Name && !it.starts_line)
        }
    }

    /// A statement that is only an expression. `is_stray` if it looks as if it went on with the line before.
    fn unnamed_value(&mut self, first: Token, is_stray: bool) -> Result<()> {
        let reader = &mut self.reader;
        let is_python = reader.dialect.is(Syntax::Python);
        if is_stray {
            let cause = "in this language the line before is complete, so this sign does not go on with it; \
                         if it should, move it to the end of that line";
            reader.source.warn(first.offset, cause);
        }
        if is_python && self.frames.last().is_some_and(|it| it.end != End::Statement) && !is_stray {
            return self.fail(
                first.offset,
                "this value is never used: write `return` or `name = ` before it",
            );
        }
        // Python gives such a statement no value at all, so there its lines are joined as in plain text.
        if is_python && !is_stray {
            reader.signs_continue_beyond = None;
        }
        let items = match assignment::is_cse(reader) {
            true => assignment::cse(reader)?.into_iter().map(|value| (value, None)).collect(),
            false => assignment::items(reader)?,
        };
        let next = reader.cursor.token;
        let is_last = next.kind == Kind::End || matches!(next.text, "end" | "else" | "elseif");
        if next.kind.is_sign() || is_stray && (is_python || !is_last) {
            return Ok(());
        }
        self.unnamed = Some(first.offset);
        self.returns.add(&mut self.reader.scope, items, first.offset)
    }

    fn keyword(&mut self, keyword: Keyword) -> Result<()> {
        let token = self.reader.cursor.take()?;
        let blocks = self.reader.dialect.blocks;
        match keyword {
            Keyword::If => {
                self.check_place(token)?;
                self.open_if(token)
            }
            Keyword::Else => {
                self.start_else(token)?;
                if blocks == Blocks::Indentation {
                    self.reader.cursor.expect(Kind::Colon, "`:`")?;
                }
                Ok(())
            }
            Keyword::ElseIf => {
                self.start_else(token)?;
                if let Some(Frame { end: End::Dedent { body, .. }, .. }) = self.frames.last_mut() {
                    *body = Some(0);
                }
                self.open_if(token)?;
                self.frames.last_mut().into_iter().for_each(|frame| frame.is_chained = true);
                Ok(())
            }
            Keyword::Return => {
                self.check_place(token)?;
                let next = self.reader.cursor.token;
                let is_bare = matches!(next.kind, Kind::End | Kind::Semicolon)
                    || next.starts_line && blocks != Blocks::Braces
                    || next.text == "end" && blocks == Blocks::End;
                let items = if is_bare { Vec::new() } else { assignment::items(&mut self.reader)? };
                self.returns.add(&mut self.reader.scope, items, token.offset)?;
                self.end_value()
            }
            Keyword::Function => {
                self.check_place(token)?;
                declaration::function(&mut self.reader)?;
                self.open(Body::Function, self.end_of_body(), token.offset)
            }
            Keyword::Begin => {
                let cursor = &mut self.reader.cursor;
                match token.text {
                    "extern" => _ = cursor.take_if(Kind::String)?,
                    "namespace" | "module" => _ = cursor.take_if(Kind::Name)?,
                    _ => {}
                }
                // In C the `{` that follows opens the block.
                if blocks == Blocks::End {
                    self.open(Body::Block, End::Keyword, token.offset)
                } else {
                    Ok(())
                }
            }
            Keyword::End => self.close_at(End::Keyword, token),
            Keyword::Import => {
                declaration::import(&mut self.reader, token).and_then(|()| self.end_statement())
            }
            Keyword::Typedef => {
                declaration::type_alias(&mut self.reader, token).and_then(|()| self.end_statement())
            }
            Keyword::Template => declaration::template(&mut self.reader),
            Keyword::Ignored => Ok(()),
            Keyword::IgnoredStatement => self.reader.cursor.skip_statement(),
            Keyword::Refused(what) => self.fail(
                token.offset,
                format!(
                    "{what} are not supported: a formula is straight-line code, with no `{}`",
                    token.text
                ),
            ),
        }
    }

    /// What ends the body of an `if` or a function that starts here.
    fn end_of_body(&self) -> End {
        match self.reader.dialect.blocks {
            Blocks::Braces => End::Statement,
            Blocks::End => End::Keyword,
            Blocks::Indentation => End::Dedent { head: self.indentation, body: None },
        }
    }

    fn open(&mut self, body: Body, end: End, offset: usize) -> Result<()> {
        self.reader.check_depth(self.frames.len(), offset)?;
        let variables = &mut self.reader.scope.variables;
        match body {
            Body::Block => variables.open_block(),
            Body::Function
                if self.has_function || self.frames.iter().any(|it| it.body != Body::Block) =>
            {
                return self
                    .fail(offset, "a formula is one function, and no other can stand inside it");
            }
            Body::Function => self.has_function = true,
            Body::Then(_) | Body::Else(_) => variables.open_branch(),
        }
        self.frames.push(Frame { body, end, offset, is_chained: false });
        Ok(())
    }

    /// After `if`, `elseif` or `elif`.
    fn open_if(&mut self, keyword: Token) -> Result<()> {
        let reader = &mut self.reader;
        let blocks = reader.dialect.blocks;
        if blocks == Blocks::Braces {
            reader.cursor.expect(Kind::OPEN, "`(`")?;
        }
        let condition = reader.expression()?;
        let condition = reader.scope.values.condition(condition)?;
        match blocks {
            Blocks::Braces => _ = reader.cursor.expect(Kind::CLOSE, "`)`")?,
            Blocks::Indentation => _ = reader.cursor.expect(Kind::Colon, "`:`")?,
            Blocks::End => {}
        }
        self.open(Body::Then(condition), self.end_of_body(), keyword.offset)
    }

    fn start_else(&mut self, keyword: Token) -> Result<()> {
        let indentation = self.indentation;
        let is_its_if = |frame: &&mut Frame| !matches!(frame.end, End::Dedent { head, .. } if head != indentation);
        let Some(frame @ &mut Frame { body: Body::Then(condition), .. }) =
            self.frames.last_mut().filter(is_its_if)
        else {
            return self.fail(keyword.offset, format!("this `{}` has no `if`", keyword.text));
        };
        frame.body = Body::Else(condition);
        if let End::Dedent { body, .. } = &mut frame.end {
            *body = None;
        }
        self.unnamed = None;
        self.reader.scope.variables.start_else();
        Ok(())
    }

    /// Closes the innermost frame, and any that it is chained to.
    fn close(&mut self) -> Result<()> {
        while let Some(Frame { body, offset, is_chained, .. }) = self.frames.pop() {
            match body {
                // The names of a block around the whole text may be its results.
                Body::Block => {
                    let is_whole = self.is_after_function
                        || self.frames.is_empty() && self.reader.cursor.is(Kind::End);
                    self.reader.scope.close_block(is_whole)?;
                }
                Body::Function => self.is_after_function = true,
                Body::Then(condition) | Body::Else(condition) => {
                    self.reader.scope.merge_branches(condition, offset)?
                }
            }
            if !is_chained {
                break;
            }
        }
        Ok(())
    }

    /// After `token`, which is `}` or `end`.
    fn close_at(&mut self, end: End, token: Token) -> Result<()> {
        if self.frames.last().is_none_or(|frame| frame.end != end) {
            return self.fail(token.offset, format!("this `{}` closes nothing", token.text));
        }
        self.close()?;
        self.close_one_statement_bodies()
    }

    /// After a whole statement.
    fn close_one_statement_bodies(&mut self) -> Result<()> {
        while let Some(&Frame { body, end: End::Statement, .. }) = self.frames.last() {
            if matches!(body, Body::Then(_)) && self.reader.cursor.is_word("else") {
                break;
            }
            self.close()?;
        }
        Ok(())
    }

    /// In Python, closes the frames that the next statement is outside of.
    fn close_dedented(&mut self) -> Result<()> {
        let token = self.reader.cursor.token;
        if self.reader.dialect.blocks != Blocks::Indentation {
            return Ok(());
        }
        let is_end = token.kind == Kind::End;
        let starts_line = token.starts_line && !is_end;
        if starts_line {
            self.indentation = self.reader.indentation(&token);
        }
        let indentation = self.indentation;
        while let Some(Frame { body: kind, end: End::Dedent { head, body }, offset, .. }) =
            self.frames.last_mut()
        {
            let is_outside = is_end || starts_line && indentation <= *head;
            match *body {
                None if is_outside => {
                    return self
                        .reader
                        .source
                        .fail(*offset, "this has no body: indent the lines that belong to it");
                }
                None => *body = Some(indentation),
                Some(own) if starts_line && !is_outside && indentation < own => {
                    return self.fail(
                        token.offset,
                        "this line is indented unlike any that it could belong with",
                    );
                }
                _ => {}
            }
            let goes_on = matches!(kind, Body::Then(_))
                && indentation == *head
                && matches!(token.text, "else" | "elif");
            if !is_outside || goes_on {
                break;
            }
            self.close()?;
        }
        Ok(())
    }

    /// Ends a statement that ends with a value.
    fn end_value(&mut self) -> Result<()> {
        self.is_open_ended = self.reader.cursor.token.starts_line;
        self.end_statement()
    }

    fn end_statement(&mut self) -> Result<()> {
        let Token { kind, text, offset, starts_line, .. } = self.reader.cursor.token;
        let closes = matches!(
            self.reader.dialect.keyword(text),
            Some(Keyword::End | Keyword::Else | Keyword::ElseIf)
        );
        match kind {
            Kind::Semicolon => _ = self.reader.cursor.take()?,
            Kind::Comma => return self.fail(offset, STRAY_COMMA),
            _ if kind.is_assignment() => return self.fail(offset, STRAY_ASSIGN),
            CLOSE_BLOCK if self.reader.dialect.is_typed => {}
            Kind::Close(bracket) => {
                return self
                    .fail(offset, format!("this `{text}` has no `{}`", bracket.symbols()[0]));
            }
            Kind::End => {}
            _ if starts_line || closes => {}
            _ => return self.fail(offset, format!("expected an operator before {}", quoted(text))),
        }
        self.close_one_statement_bodies()
    }
}
