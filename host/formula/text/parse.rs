//! From tokens to a graph, by the shunting-yard algorithm.
//!
//! Values, pending operators and open parentheses each have a stack. An operator is applied once
//! one that binds less tightly follows it. Nothing recurses, so deep nesting cannot overflow the
//! call stack.

use super::lex::{Kind, Lexer, Token};
use super::messages::{nearest, quoted};
use super::names;
use crate::Result;
use crate::error::diagnostic;
use crate::formula::graph::{Builder, Graph, Id};
use warpwise_gpu::kernels::formula::Op;

/// The deepest nesting of parentheses.
pub const MAX_DEPTH: usize = 100_000;

/// The precedence of comparisons, which is the lowest.
const COMPARISON: u8 = 1;

/// Higher binds tighter.
fn precedence(op: Op) -> u8 {
    match op {
        Op::Pow => 5,
        Op::Neg => 4,
        Op::Mul | Op::Div | Op::Rem => 3,
        Op::Add | Op::Sub => 2,
        _ => COMPARISON,
    }
}

/// An open parenthesis.
struct Group<'a> {
    offset: usize,
    function: Option<(Op, Token<'a>)>,
    /// The lengths of the two stacks when it opened.
    operators: usize,
    values: usize,
}

struct Parser<'a> {
    text: &'a str,
    lexer: Lexer<'a>,
    /// The token that comes next.
    token: Token<'a>,
    builder: Builder,
    /// The pending operators, each with whether its operands are swapped.
    operators: Vec<(Op, bool)>,
    values: Vec<Id>,
    groups: Vec<Group<'a>>,
}

pub fn parse(text: &str) -> Result<Graph> {
    let mut lexer = Lexer::new(text);
    let token = lexer.next()?;
    let parser = Parser {
        text,
        lexer,
        token,
        builder: Builder::default(),
        operators: Vec::new(),
        values: Vec::new(),
        groups: Vec::new(),
    };
    parser.statements()
}

impl<'a> Parser<'a> {
    fn fail<T>(&self, offset: usize, cause: impl Into<String>) -> Result<T> {
        Err(diagnostic::at(self.text, offset, cause))
    }

    fn take(&mut self) -> Result<Token<'a>> {
        Ok(std::mem::replace(&mut self.token, self.lexer.next()?))
    }

    fn statements(mut self) -> Result<Graph> {
        let mut result = None;
        // The offset of a statement with no name, which must be the last.
        let mut unnamed = None;
        loop {
            while self.token.kind == Kind::Semicolon {
                self.take()?;
            }
            if self.token.kind == Kind::End {
                let Some(result) = result else { return self.fail(0, "the formula is empty") };
                return Ok(Graph { result, ..self.builder.finish() });
            }
            if let Some(offset) = unnamed {
                let cause = "this value is never used: name it with `name = `, or join it to the \
                             next line with an operator";
                return self.fail(offset, cause);
            }
            let first = self.take()?;
            if first.kind == Kind::Name && self.token.kind == Kind::Assign {
                self.take()?;
                let start = self.take()?;
                let value = self.expression(start)?;
                self.builder.graph.names.insert(first.text.into(), value);
                result = Some(value);
            } else {
                result = Some(self.expression(first)?);
                unnamed = Some(first.offset);
            }
        }
    }

    fn expression(&mut self, mut first: Token<'a>) -> Result<Id> {
        loop {
            self.operand(first)?;
            while self.token.kind == Kind::Close {
                self.close()?;
            }
            let Token { kind, text, offset, starts_line } = self.token;
            match (kind, self.groups.last()) {
                (Kind::Operator(op), _) => self.push_operator(op, false)?,
                (Kind::Reversed(op), _) => self.push_operator(op, true)?,
                (Kind::Comma, Some(Group { function: Some(_), .. })) => self.reduce(0),
                (Kind::Comma, _) => {
                    let cause = "`,` is outside a function's arguments; a decimal point is `.`";
                    return self.fail(offset, cause);
                }
                (Kind::End | Kind::Semicolon, Some(group)) => return self.unclosed(group),
                (Kind::Assign, Some(group)) if self.is_later_line(group, offset) => {
                    return self.unclosed(group);
                }
                (Kind::Assign, _) => {
                    return self.fail(offset, "only a name can stand before `=`; `==` compares");
                }
                (_, None) if starts_line || matches!(kind, Kind::End | Kind::Semicolon) => {
                    self.reduce(0);
                    return Ok(self.values.pop().unwrap_or_default());
                }
                (_, Some(group)) if starts_line => {
                    let cause =
                        "this `(` is not closed, or a later line inside it lacks an operator";
                    return self.fail(group.offset, cause);
                }
                _ => {
                    return self
                        .fail(offset, format!("expected an operator before {}", quoted(text)));
                }
            }
            self.take()?;
            first = self.take()?;
        }
    }

    fn is_later_line(&self, group: &Group, offset: usize) -> bool {
        self.text[group.offset..offset].contains(['\n', '\r'])
    }

    fn unclosed<T>(&self, group: &Group) -> Result<T> {
        self.fail(group.offset, "this `(` is never closed: expected `)`")
    }

    /// Reads signs and opening parentheses, up to and including a number or a name.
    fn operand(&mut self, mut token: Token<'a>) -> Result<()> {
        let value = loop {
            let is_call = self.token.kind == Kind::Open
                && (!self.token.starts_line || !self.groups.is_empty());
            match token.kind {
                Kind::Number(value) => break self.builder.constant(value),
                Kind::Name if is_call => {
                    let function = Some((self.function(token)?, token));
                    let open = self.take()?;
                    self.open(open.offset, function)?;
                }
                Kind::Name => break self.variable(token)?,
                Kind::Open => self.open(token.offset, None)?,
                Kind::Operator(Op::Sub) => self.operators.push((Op::Neg, false)),
                Kind::Operator(Op::Add) => {}
                Kind::End => return self.fail(token.offset, "expected a value, but the text ends"),
                _ => {
                    let found = quoted(token.text);
                    return self.fail(token.offset, format!("expected a value, found {found}"));
                }
            }
            token = self.take()?;
        };
        self.values.push(value);
        Ok(())
    }

    fn function(&self, token: Token) -> Result<Op> {
        names::function(token.text).ok_or_else(|| {
            let known = names::functions().map(|(name, _)| name);
            let advice = match token.text {
                "ln" => "; the natural logarithm is `log`".into(),
                "Piecewise" => "; write `where(condition, a, b)`".into(),
                name => nearest(name, "known one", known),
            };
            let cause = format!("unknown function {}{advice}", quoted(token.text));
            diagnostic::at(self.text, token.offset, cause)
        })
    }

    fn variable(&mut self, Token { text, offset, .. }: Token) -> Result<Id> {
        match (self.builder.graph.names.get(text), names::constant(text)) {
            (Some(value), _) => Ok(*value),
            (_, Some(value)) => Ok(self.builder.constant(value)),
            _ if text.contains('.') => {
                self.fail(offset, format!("unknown constant {}", quoted(text)))
            }
            _ => Ok(self.builder.input(text, offset)),
        }
    }

    fn open(&mut self, offset: usize, function: Option<(Op, Token<'a>)>) -> Result<()> {
        if self.groups.len() == MAX_DEPTH {
            let cause = format!("the nesting is deeper than the limit of {MAX_DEPTH}");
            return self.fail(offset, cause);
        }
        let (operators, values) = (self.operators.len(), self.values.len());
        self.groups.push(Group { offset, function, operators, values });
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        self.reduce(0);
        let Some(group) = self.groups.pop() else {
            return self.fail(self.token.offset, "this `)` has no `(`");
        };
        if let Some((op, name)) = group.function {
            let arguments = self.values.split_off(group.values);
            let value = match (op, &arguments[..]) {
                (_, [first, rest @ ..]) if names::is_variadic(op) && !rest.is_empty() => {
                    rest.iter().fold(*first, |all, next| self.builder.apply(op, &[all, *next]))
                }
                // As Julia spells `atan2`.
                (Op::Atan, [_, _]) => self.builder.apply(Op::Atan2, &arguments),
                _ if arguments.len() == op.arity() => self.builder.apply(op, &arguments),
                _ => {
                    let takes = match op.arity() {
                        _ if names::is_variadic(op) => "2 or more arguments".into(),
                        1 => "1 argument".into(),
                        count => format!("{count} arguments"),
                    };
                    let given = arguments.len();
                    let function = quoted(name.text);
                    return self
                        .fail(name.offset, format!("{function} takes {takes}, not {given}"));
                }
            };
            self.values.push(value);
        }
        self.take().map(drop)
    }

    /// The innermost group's last operator that is not yet applied.
    fn pending(&self) -> Option<(Op, bool)> {
        let floor = self.groups.last().map_or(0, |group| group.operators);
        self.operators[floor..].last().copied()
    }

    fn push_operator(&mut self, op: Op, reversed: bool) -> Result<()> {
        // Powers are right-associative, and comparisons are not associative.
        let level = precedence(op);
        self.reduce(level + u8::from(op == Op::Pow || level == COMPARISON));
        if level == COMPARISON && self.pending().is_some() {
            let cause = "comparisons do not chain: write `(a < b) * (b < c)`";
            return self.fail(self.token.offset, cause);
        }
        self.operators.push((op, reversed));
        Ok(())
    }

    /// Applies the pending operators that bind at least as tightly as `level`.
    fn reduce(&mut self, level: u8) {
        while let Some((op, reversed)) = self.pending().filter(|(op, _)| precedence(*op) >= level) {
            self.operators.pop();
            let start = self.values.len() - op.arity();
            if reversed {
                self.values[start..].reverse();
            }
            let value = self.builder.apply(op, &self.values[start..]);
            self.values.truncate(start);
            self.values.push(value);
        }
    }
}
