//! From tokens to a value, by the shunting-yard algorithm.
//!
//! Values, pending operators and open brackets each have a stack. An operator is applied once one that
//! binds less tightly follows it. Nothing recurses, so deep nesting cannot overflow the call stack.

use super::call::Call;
use super::cursor::Cursor;
use super::dialect::{Chains, Dialect, Syntax};
use super::messages::{NAME_THE_SYNTAX, Source, nearest, quoted};
use super::names::{self, Function};
use super::operator::{self, Precedence, Surroundings, Use, precedence};
use super::scope::{Place, Scope};
use super::token::{Bracket, Kind, Operator, Token, Type};
use super::trivia::is_line_break;
use super::types::{Class, Types};
use super::value::{Mark, Number, Offset, Value};
use crate::Result;
use crate::formula::graph::path;

/// The deepest nesting of brackets, and of blocks.
pub const MAX_DEPTH: usize = 100_000;

/// Julia's macros that change no value.
const HARMLESS_MACROS: &[&str] =
    &["@.", "@inbounds", "@fastmath", "@inline", "@noinline", "@views", "@muladd"];

/// What a pair of brackets is for.
#[derive(Clone, Copy)]
enum Role<'a> {
    /// Parentheses, which hold a tuple if they have a comma.
    Grouping,
    Call(Call<'a>),
    List,
    /// The subscripts of this name.
    Subscripts(Token<'a>),
}

/// An open bracket.
struct Group<'a> {
    role: Role<'a>,
    bracket: Bracket,
    offset: usize,
    /// The lengths of the two stacks when it opened.
    operators: usize,
    values: usize,
    has_comma: bool,
    /// In Julia's `[a b; c d]`: where the current row starts on the stack of values.
    row: usize,
    is_in_piecewise: bool,
}

/// What may come after a token.
enum Next {
    Operand,
    Operator,
    /// The expression has ended before it.
    Nothing,
}

pub struct Reader<'a> {
    pub source: &'a Source<'a>,
    pub dialect: &'static Dialect,
    pub cursor: Cursor<'a>,
    pub scope: Scope<'a>,
    pub types: Types<'a>,
    /// A line that starts with `+` or `-` goes on with the expression only if it is indented by more than
    /// this. With `None` it always does.
    pub signs_continue_beyond: Option<usize>,
    operators: Vec<Use>,
    values: Vec<Value>,
    groups: Vec<Group<'a>>,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Source<'a>, dialect: &'static Dialect) -> Result<Self> {
        Ok(Self {
            source,
            dialect,
            cursor: Cursor::new(source, dialect)?,
            scope: Scope::new(source, dialect),
            types: Types::default(),
            signs_continue_beyond: None,
            operators: Vec::new(),
            values: Vec::new(),
            groups: Vec::new(),
        })
    }

    /// The width of what stands before a token that starts a line. A tab goes to a multiple of 8.
    pub fn indentation(&self, token: &Token) -> usize {
        let before =
            self.source.text[..token.offset].rsplit(is_line_break).next().unwrap_or_default();
        before.chars().fold(0, |width, c| if c == '\t' { width / 8 * 8 + 8 } else { width + 1 })
    }

    /// Reads up to the first token that cannot go on with the expression.
    pub fn expression(&mut self) -> Result<Value> {
        let mut next = Next::Operand;
        loop {
            next = match next {
                Next::Operand => self.operand()?,
                Next::Operator => self.after_operand()?,
                Next::Nothing => {
                    self.end_item()?;
                    return Ok(self.values.pop().unwrap_or(Value::Nothing));
                }
            };
        }
    }

    fn value(&mut self, value: Value) -> Result<Next> {
        self.values.push(value);
        Ok(Next::Operator)
    }

    fn prefix(&mut self, operator: Operator, offset: usize) -> Result<Next> {
        self.operators.push(Use { operator, offset: offset as Offset });
        Ok(Next::Operand)
    }

    /// Reads a value, or else an operator or a bracket that comes before one.
    fn operand(&mut self) -> Result<Next> {
        let starts_subscript =
            matches!(self.cursor.previous, Kind::Open(Bracket::Square) | Kind::Comma)
                && matches!(self.groups.last(), Some(Group { role: Role::Subscripts(_), .. }));
        if starts_subscript && let Some(each) = self.free_subscript()? {
            return self.value(each);
        }
        let token = self.cursor.take()?;
        let values = &mut self.scope.values;
        match token.kind {
            Kind::Number(ty) => {
                let number = values.constant(token.value, ty);
                self.value(Value::Number(number))
            }
            Kind::RoundedInteger => {
                let mark = Mark::Rounded(token.offset as Offset);
                let number = Number { mark, ..values.constant(token.value, Type::Integer) };
                self.value(Value::Number(number))
            }
            Kind::Name => self.name(token),
            Kind::Path => self.path(token),
            Kind::OPEN if self.is_cast() => self.cast(token),
            Kind::OPEN => match self.enclosed_function() {
                Some(function) => {
                    let name = self.cursor.take()?;
                    self.cursor.take()?;
                    self.call(Call { function, name })
                }
                None => self.open(Role::Grouping, token),
            },
            Kind::Open(bracket) if (bracket == Bracket::Curly) == self.dialect.is_typed => {
                self.open(Role::List, token)
            }
            Kind::Operator(Operator::Add) => Ok(Next::Operand),
            Kind::Operator(Operator::Sub) => self.prefix(Operator::Neg, token.offset),
            Kind::Operator(operator) if operator.arity() == 1 => {
                self.prefix(operator, token.offset)
            }
            Kind::STAR | Kind::Operator(Operator::BitAnd) if self.dialect.is_typed => {
                let place = self.pointee(token)?;
                let value = self.scope.read(place)?;
                self.value(value)
            }
            Kind::At => self.check_macro(token).map(|()| Next::Operand),
            Kind::Operator(Operator::Modulo | Operator::Remainder) if token.starts_line => self
                .source
                .fail(token.offset, "`%` starts a comment in MATLAB, which is not supported"),
            Kind::LESS | Kind::GREATER if !token.is_spaced => self
                .source
                .fail(token.offset, "shifts and other operations on bits are not supported"),
            Kind::Colon | Kind::DoubleColon if starts_subscript => {
                self.source.fail(token.offset, NO_SLICES)
            }
            _ => self.cursor.expected("a value", token),
        }
    }

    /// After `(`: the function of a call such as `(+)(a, b)` or `(sin)(x)`, which is how Symbolics.jl prints one.
    fn enclosed_function(&mut self) -> Option<Function> {
        let Token { kind, text, .. } = self.cursor.token;
        let follows = [Kind::CLOSE, Kind::OPEN];
        if !self.dialect.is(Syntax::Julia)
            || !self.cursor.ahead().skip(1).take(2).map(|it| it.kind).eq(follows)
        {
            return None;
        }
        match kind {
            Kind::Name => names::function(text, self.dialect.functions),
            Kind::Operator(operator) => names::of_operator(operator),
            _ => None,
        }
    }

    pub fn check_macro(&self, token: Token) -> Result<()> {
        match self.dialect.is(Syntax::Julia) && HARMLESS_MACROS.contains(&token.text) {
            true => Ok(()),
            false => self.source.fail(
                token.offset,
                format!("macros such as {} are not supported", quoted(token.text)),
            ),
        }
    }

    /// The place after C's `*`, which must be a parameter.
    pub fn pointee(&mut self, star: Token) -> Result<Place<'a>> {
        let variables = &self.scope.variables;
        let name = variables.find(self.cursor.token.text).map(|it| variables.all[it].declared);
        if star.kind != Kind::STAR || name.is_none_or(|declared| declared.depth == 0) {
            return self.source.refuse_pointer(star.offset);
        }
        let name = self.cursor.take()?;
        self.scope.dereferenced.insert(name.text);
        Ok(Place { depth: 1, ..Place::new(name.text, name.offset) })
    }

    /// Takes a whole subscript that stands for each element: `:`, or a name that has no value.
    pub fn free_subscript(&mut self) -> Result<Option<Value>> {
        let Token { kind, text, offset, .. } = self.cursor.token;
        if kind == Kind::Name && matches!(text, "end" | "begin") && self.dialect.is(Syntax::Julia) {
            return self.source.fail(
                offset,
                format!("`{text}` is not supported as a subscript: write the number"),
            );
        }
        let is_name =
            kind == Kind::Name && !text.contains('.') && self.dialect.nothing != Some(text);
        let is_new_axis = text == "newaxis" && self.scope.imported(text) != text;
        let is_free = kind == Kind::Colon
            || is_name && !is_new_axis && self.scope.variables.held(text).is_none();
        if !is_free || !matches!(self.cursor.peek(), Kind::Comma | Kind::Close(Bracket::Square)) {
            return Ok(None);
        }
        self.cursor.take().map(|_| Some(Value::Each(offset as Offset, text.len() as u32)))
    }

    fn path(&mut self, token: Token) -> Result<Next> {
        let written = &token.text[1..token.text.len() - 1];
        if path::name(written).is_empty()
            || path::subscripts(written).is_none_or(|it| it.len() > path::MOST_AXES)
        {
            return self
                .source
                .fail(token.offset, "backquotes hold an input's name, as in `` `a[0][1]` ``");
        }
        let input = self.scope.input(written, token.offset, Type::Real);
        self.value(Value::Number(input))
    }

    /// Whether the next token belongs to the name before it, if it is a bracket.
    fn is_attached(&self) -> bool {
        let Token { starts_line, is_spaced, .. } = self.cursor.token;
        !(starts_line && self.groups.is_empty() || is_spaced && self.is_in_matrix())
    }

    fn is_in_matrix(&self) -> bool {
        self.dialect.juxtaposes
            && matches!(self.groups.last(), Some(Group { role: Role::List, .. }))
    }

    fn name(&mut self, name: Token<'a>) -> Result<Next> {
        match self.cursor.token.kind {
            Kind::OPEN if self.is_attached() => {
                let function = self.function(name)?;
                return self.call(Call { function, name });
            }
            Kind::Open(Bracket::Square) if self.is_attached() => {
                self.check_subscripts(name)?;
                let open = self.cursor.take()?;
                return self.open(Role::Subscripts(name), open);
            }
            Kind::LESS if self.dialect.is_typed => {
                let is_cast = name.text == "static_cast";
                if is_cast || name.text.contains(':') && names::function(name.text, &[]).is_some() {
                    let words = self.cursor.template_arguments()?;
                    let class = self.types.class_of(words);
                    let function = if is_cast {
                        Function::Cast(self.target(class, name)?)
                    } else {
                        self.function(name)?
                    };
                    return self.call(Call { function, name });
                }
            }
            // Of NumPy's keyword arguments, only that of `select` means anything here.
            Kind::Assign
                if name.text == "default"
                    && matches!(
                        self.groups.last(),
                        Some(Group {
                            role: Role::Call(Call { function: Function::Select, .. }),
                            ..
                        })
                    ) =>
            {
                return self.cursor.take().map(|_| Next::Operand);
            }
            _ => {}
        }
        let value = match name.text {
            "True" | "False" if self.is_in_piecewise() => {
                Value::Number(self.scope.values.constant((name.text == "True").into(), Type::Truth))
            }
            _ => self.scope.read(Place::new(name.text, name.offset))?,
        };
        self.value(value)
    }

    pub fn check_subscripts(&self, name: Token) -> Result<()> {
        if self.dialect.first_subscript.is_some() {
            return Ok(());
        }
        let lower = name.text.to_lowercase();
        let cause = match lower != name.text && names::function(&lower, &[]).is_some() {
            true => format!(
                "`{}[…]` is Mathematica, which is not supported: print it with `CForm`",
                name.text
            ),
            false => format!(
                "subscripts start at 0 or at 1, depending on the language: {NAME_THE_SYNTAX}"
            ),
        };
        self.source.fail(name.offset, cause)
    }

    fn function(&mut self, name: Token) -> Result<Function> {
        if (self.dialect.is_typed || self.types.0.contains_key(name.text))
            && let Some(class) = self.types.class(name.text)
        {
            return self.target(class, name).map(Function::Cast);
        }
        let full = self.scope.imported(name.text);
        if names::unqualified(&full) == "reduce" {
            // `reduce(maximum, [a, b])` is `maximum([a, b])`, so `call` takes out the inner name.
            let inner = self.cursor.ahead().nth(1).map(|it| self.scope.imported(it.text));
            if let Some(fold @ Function::Fold(_)) = inner.and_then(|it| names::function(&it, &[])) {
                return Ok(fold);
            }
        }
        if let Some(function) = names::function(&full, self.dialect.functions) {
            return Ok(function);
        }
        let known = names::functions().chain(self.dialect.functions.iter().copied()).map(|it| it.0);
        let advice = match names::why_unknown(&full) {
            Some(why) => why.into(),
            None => nearest(names::unqualified(&full), "known one", known),
        };
        self.source.fail(name.offset, format!("unknown function {}{advice}", quoted(name.text)))
    }

    fn call(&mut self, call: Call<'a>) -> Result<Next> {
        let open = self.cursor.expect(Kind::OPEN, "`(`")?;
        if matches!(call.function, Function::Fold(_)) && call.name.text.ends_with("reduce") {
            self.cursor.take()?;
            self.cursor.expect(Kind::Comma, "`,`")?;
        }
        self.open(Role::Call(call), open)
    }

    /// Whether the `(` that was just taken starts a cast of C's.
    fn is_cast(&mut self) -> bool {
        if !self.dialect.is_typed || !self.cursor.is(Kind::Name) {
            return false;
        }
        let is_type = self.types.class(self.cursor.token.text).is_some();
        let mut ahead = self.cursor.ahead().skip(1);
        match ahead.next().map(|it| it.kind) {
            Some(Kind::Name | Kind::CLOSE | Kind::STAR) if is_type => true,
            // Nothing else makes sense of `(REAL)x`.
            Some(Kind::CLOSE) => ahead.next().is_some_and(|it| {
                (it.kind == Kind::Name || it.kind.is_number()) && !it.starts_line
            }),
            _ => false,
        }
    }

    fn cast(&mut self, open: Token) -> Result<Next> {
        let mut class = Class::default();
        while self.cursor.is(Kind::Name) {
            class = class.max(self.types.class_of([self.cursor.take()?.text]));
        }
        if self.cursor.is(Kind::STAR) {
            return self.source.refuse_pointer(open.offset);
        }
        self.cursor.expect(Kind::CLOSE, "`)`")?;
        self.prefix(Operator::Cast(self.target(class, open)?), open.offset)
    }

    fn target(&self, class: Class, at: Token) -> Result<Type> {
        let cause = "a cast to this type is not supported: use a float, a signed integer or `bool`";
        class.converts_to().map_or_else(|| self.source.fail(at.offset, cause), Ok)
    }

    fn is_in_piecewise(&self) -> bool {
        self.groups.last().is_some_and(|group| group.is_in_piecewise)
    }

    /// Fails if one more bracket or block cannot open inside `depth` others.
    pub fn check_depth(&self, depth: usize, offset: usize) -> Result<()> {
        if depth == MAX_DEPTH {
            return self
                .source
                .fail(offset, format!("the nesting is deeper than the limit of {MAX_DEPTH}"));
        }
        Ok(())
    }

    /// `open` is the bracket, which has been taken.
    fn open(&mut self, role: Role<'a>, open: Token) -> Result<Next> {
        self.check_depth(self.groups.len(), open.offset)?;
        let bracket = if let Kind::Open(bracket) = open.kind { bracket } else { Bracket::Round };
        let is_piecewise = matches!(role, Role::Call(Call { function: Function::Piecewise, .. }));
        self.groups.push(Group {
            role,
            bracket,
            offset: open.offset,
            operators: self.operators.len(),
            values: self.values.len(),
            has_comma: false,
            row: self.values.len(),
            is_in_piecewise: is_piecewise || self.is_in_piecewise(),
        });
        match role {
            Role::List if self.cursor.is(Kind::Close(bracket)) => self.close(),
            _ => Ok(Next::Operand),
        }
    }

    fn after_operand(&mut self) -> Result<Next> {
        let token = self.cursor.token;
        if let Some(operator) = self.infix()? {
            self.push_infix(Use { operator, offset: token.offset as Offset })?;
            return self.cursor.take().map(|_| Next::Operand);
        }
        let previous = self.cursor.previous;
        let follows = token.kind == Kind::Name && previous == Kind::CLOSE
            || previous.is_number()
                && matches!(token.kind, Kind::Name | Kind::OPEN | Kind::Operator(Operator::Sqrt));
        if self.dialect.juxtaposes && follows && !token.is_spaced {
            // Nothing pending is applied first, so `1/2x` is `1/(2x)`, and `2^3x` is `2^(3x)`.
            return self.prefix(Operator::Juxtapose, token.offset);
        }
        if token.kind == Kind::Arrow {
            let cause = match self.dialect.is_typed {
                true => "pointers and their fields are not supported: make each field an input",
                false => "`->` is not supported: give the function a name",
            };
            return self.source.fail(token.offset, cause);
        }
        let Some(&Group { role, bracket, offset, .. }) = self.groups.last() else {
            return Ok(Next::Nothing);
        };
        let [opens, closes] = bracket.symbols();
        match token.kind {
            Kind::Close(it) if it == bracket => self.end_item().and_then(|()| self.close()),
            Kind::Comma => self.comma(),
            Kind::Semicolon if self.is_in_matrix() => {
                self.end_item()?;
                self.cursor.take()?;
                self.end_row()?;
                if self.cursor.is(Kind::Close(bracket)) { self.close() } else { Ok(Next::Operand) }
            }
            Kind::Assign
                if previous == Kind::Name
                    && self.dialect.has_tuples
                    && matches!(role, Role::Call(_)) =>
            {
                self.source.fail(token.offset, "keyword arguments are not supported")
            }
            Kind::Assign if !self.source.text[offset..token.offset].contains(is_line_break) => {
                self.source.fail(token.offset, STRAY_ASSIGN)
            }
            Kind::End | Kind::Semicolon | Kind::Assign | Kind::Close(_) => self
                .source
                .fail(offset, format!("this `{opens}` is never closed: expected `{closes}`")),
            Kind::Colon => self.source.fail(token.offset, NO_SLICES),
            Kind::Name if token.text == "for" => {
                self.source.fail(token.offset, "loops are not supported")
            }
            _ if self.is_in_matrix() && token.is_spaced => {
                self.end_item()?;
                if token.starts_line {
                    self.end_row()?;
                }
                Ok(Next::Operand)
            }
            _ if token.starts_line => {
                let cause = format!(
                    "this `{opens}` is not closed, or a later line inside it lacks an operator"
                );
                self.source.fail(offset, cause)
            }
            _ => self
                .source
                .fail(token.offset, format!("expected an operator before {}", quoted(token.text))),
        }
    }

    /// The next token as an operator between two operands, if it is one.
    fn infix(&mut self) -> Result<Option<Operator>> {
        let token = self.cursor.token;
        let starts_statement = token.starts_line && self.groups.is_empty();
        if token.kind.is_sign() {
            let beyond = self.signs_continue_beyond.filter(|_| starts_statement);
            let is_unary = || {
                !self.source.text[token.offset + token.text.len()..]
                    .starts_with(char::is_whitespace)
            };
            if beyond.is_some_and(|beyond| self.indentation(&token) <= beyond)
                || self.is_in_matrix() && (token.starts_line || token.is_spaced && is_unary())
            {
                return Ok(None);
            }
        }
        let is_word =
            token.kind == Kind::Name && !starts_statement && self.dialect.is(Syntax::Python);
        let (second, first) = match token.kind {
            Kind::Operator(operator) => return Ok((operator.arity() == 2).then_some(operator)),
            Kind::Colon => (Operator::Colon, Operator::Question),
            _ if is_word && token.text == "else" => (Operator::Else, Operator::If),
            _ => return Ok((is_word && token.text == "if").then_some(Operator::If)),
        };
        self.reduce(|pending| pending > Precedence::Waiting)?;
        Ok(self.pending().is_some_and(|it| it.operator == first).then_some(second))
    }

    fn push_infix(&mut self, at: Use) -> Result<()> {
        let level = precedence(at.operator, self.dialect);
        let chains = self.dialect.chains;
        match level {
            // It completes the `?` or the `if` that waits.
            Precedence::Conditional => _ = self.operators.pop(),
            // These group from the right.
            Precedence::Waiting => self.reduce(|pending| pending > Precedence::Conditional)?,
            Precedence::Power => {}
            Precedence::Comparison if chains != Chains::Nested => {
                self.reduce(|pending| pending > level)?;
                if self.pending().is_some_and(|it| it.operator.is_comparison()) {
                    if chains == Chains::Refused {
                        let cause = "comparisons do not chain: write `(a < b) & (b < c)`";
                        return self.source.fail(at.offset as usize, cause);
                    }
                    let middle = self.values[self.values.len() - 1];
                    self.apply_pending()?;
                    self.values.push(middle);
                    self.operators.push(Use { operator: Operator::Chain, ..at });
                }
            }
            _ => self.reduce(|pending| pending >= level)?,
        }
        self.operators.push(at);
        Ok(())
    }

    /// The innermost group's last operator that is not yet applied.
    fn pending(&self) -> Option<Use> {
        let floor = self.groups.last().map_or(0, |group| group.operators);
        self.operators[floor..].last().copied()
    }

    /// Applies the pending operators for as long as their precedence passes `test`.
    fn reduce(&mut self, test: impl Fn(Precedence) -> bool) -> Result<()> {
        while self.pending().is_some_and(|it| test(precedence(it.operator, self.dialect))) {
            self.apply_pending()?;
        }
        Ok(())
    }

    fn apply_pending(&mut self) -> Result<()> {
        let Some(at) = self.operators.pop() else { return Ok(()) };
        let mut around = Surroundings::default();
        if at.operator == Operator::Caret {
            let is_arithmetic = |operator| precedence(operator, self.dialect) >= Precedence::Sum;
            let has_more =
                matches!(self.cursor.token.kind, Kind::Operator(it) if is_arithmetic(it));
            around.is_alone =
                !has_more && !self.pending().is_some_and(|it| is_arithmetic(it.operator));
            around.is_in_piecewise = self.is_in_piecewise();
        }
        let start = self.values.len() - at.operator.arity();
        let number = operator::apply(&mut self.scope.values, at, &self.values[start..], around)?;
        self.values.truncate(start);
        self.values.push(Value::Number(number));
        self.scope.values.charge(0, at.offset as usize)
    }

    /// Completes an argument, an item of a list, or the whole expression.
    fn end_item(&mut self) -> Result<()> {
        self.reduce(|pending| pending > Precedence::Waiting)?;
        match self.pending() {
            Some(Use { operator: Operator::If, offset }) => {
                self.source.fail(offset as usize, "this `if` has no `else`")
            }
            Some(Use { offset, .. }) => self.source.fail(offset as usize, "this `?` has no `:`"),
            None => operator::check_caret(&self.scope.values, self.values[self.values.len() - 1]),
        }
    }

    fn comma(&mut self) -> Result<Next> {
        self.end_item()?;
        let comma = self.cursor.take()?;
        // Without tuples, `(0,5)` is a mistake. SymPy's `Piecewise` has them all the same.
        let allows_tuple = self.dialect.has_tuples || self.is_in_piecewise();
        let Some(group) = self.groups.last_mut() else { return Ok(Next::Nothing) };
        group.has_comma = true;
        if matches!(group.role, Role::Grouping) && !allows_tuple {
            return self.source.fail(comma.offset, STRAY_COMMA);
        }
        if self.cursor.is(Kind::Close(group.bracket)) { self.close() } else { Ok(Next::Operand) }
    }

    /// In Julia's matrix, gathers the items of a row into a list. A lone item stays as it is.
    fn end_row(&mut self) -> Result<()> {
        let Some(group) = self.groups.last_mut() else { return Ok(()) };
        if self.values[group.row..].iter().any(|item| matches!(item, Value::List(_))) {
            return self
                .source
                .fail(group.offset, "joining arrays is not supported: list their elements");
        }
        if self.values.len() > group.row + 1 {
            let items = self.values.split_off(group.row);
            self.values.push(self.scope.values.list(items, false, group.offset));
        }
        group.row = self.values.len();
        Ok(())
    }

    /// Takes the bracket that closes the innermost group, all of whose items are complete.
    fn close(&mut self) -> Result<Next> {
        if self.is_in_matrix() && self.groups.last().is_some_and(|group| !group.has_comma) {
            self.end_row()?;
        }
        self.cursor.take()?;
        let Some(group) = self.groups.pop() else { return Ok(Next::Nothing) };
        let items = &self.values[group.values..];
        let value = match group.role {
            Role::Grouping if !group.has_comma => return Ok(Next::Operator),
            Role::Grouping => self.scope.values.list(items.into(), true, group.offset),
            Role::List => self.scope.values.list(items.into(), false, group.offset),
            Role::Call(call) => call.apply(&mut self.scope.values, items)?,
            Role::Subscripts(_)
                if self.cursor.is(Kind::Open(Bracket::Square)) && self.is_attached() =>
            {
                // In Python and Julia, a second pair of brackets starts again from the first axis that is left.
                let is_colon = |it: &Value| matches!(*it, Value::Each(at, _) if self.source.text[at as usize..].starts_with(':'));
                if items
                    .iter()
                    .take(path::MOST_AXES)
                    .any(|it| is_colon(it) || matches!(it, Value::Nothing))
                {
                    return self.source.fail(
                        group.offset,
                        "no other brackets can follow these: put all the subscripts in one pair",
                    );
                }
                self.groups.push(group);
                return self.cursor.take().map(|_| Next::Operand);
            }
            Role::Subscripts(name) => {
                let place = self.scope.place(name.text, name.offset, items)?;
                self.scope.read(place)?
            }
        };
        self.values.truncate(group.values);
        self.value(value)
    }
}

const NO_SLICES: &str = "slices and ranges are not supported";
pub const STRAY_ASSIGN: &str = "only a name can stand before `=`; `==` compares";
pub const STRAY_COMMA: &str = "`,` is outside a function's arguments; a decimal point is `.`";
