//! Statements that introduce names: declarations, the heads of functions, and imports.

use super::dialect::Syntax;
use super::expression::Reader;
use super::names::unqualified;
use super::scope::Place;
use super::token::{Bracket, Kind, Operator, Token, Type};
use super::types::Class;
use super::value::{Value, saturating_count};
use super::variables::Declared;
use crate::Result;

const AMPERSAND: Kind = Kind::Operator(Operator::BitAnd);
/// Each use of an imported name takes time for its full length.
const LONGEST_IMPORT: usize = 200;
const SQUARE: Kind = Kind::Open(Bracket::Square);

/// A name in a declaration of C's, with what stands before it.
struct Declarator<'a> {
    name: Token<'a>,
    class: Class,
    stars: u8,
    is_const: bool,
    is_reference: bool,
}

impl Declarator<'_> {
    fn declared(&self) -> Declared {
        let is_unsupported = self.class == Class::Unsupported;
        Declared {
            ty: self.class.converts_to(),
            is_inferred: self.class == Class::Inferred,
            is_unsupported,
            ..Declared::default()
        }
    }
}

/// What a declaration of C's turned out to be.
pub enum Outcome {
    Statement,
    /// The head of a function, up to its `{`, with the type that it returns.
    Function(Option<Type>),
}

/// Whether a declaration of C's comes next.
pub fn is_next(reader: &mut Reader) -> bool {
    let first = reader.cursor.token;
    if !reader.dialect.is_typed || first.kind != Kind::Name {
        return false;
    }
    let is_type = reader.types.class(first.text).is_some();
    reader.cursor.ahead().nth(1).is_some_and(|second| match second.kind {
        Kind::Name => is_type || !second.starts_line,
        Kind::STAR | Kind::Operator(Operator::Power) | AMPERSAND => is_type,
        Kind::LESS => first.text.contains(':'),
        _ => false,
    })
}

/// Reads words, `*`s and `&`s, up to and including the last word, which is the name.
fn declarator<'a>(reader: &mut Reader<'a>, class: Class) -> Result<Declarator<'a>> {
    let mut it = Declarator {
        name: reader.cursor.token,
        class,
        stars: 0,
        is_const: false,
        is_reference: false,
    };
    let mut unknown = None;
    loop {
        let token = reader.cursor.take()?;
        let goes_on = matches!(
            reader.cursor.token.kind,
            Kind::Name | Kind::STAR | Kind::Operator(Operator::Power) | AMPERSAND
        );
        match token.kind {
            Kind::STAR | Kind::Operator(Operator::Power) => {
                it.stars = it.stars.saturating_add(token.text.len() as u8)
            }
            AMPERSAND => it.is_reference = true,
            Kind::Name if reader.cursor.is(Kind::LESS) => {
                let words = reader.cursor.template_arguments()?;
                it.class =
                    it.class.max(reader.types.class_of(words.into_iter().chain([token.text])));
            }
            Kind::Name
                if goes_on
                    && (!reader.cursor.token.starts_line
                        || reader.types.class(token.text).is_some()) =>
            {
                let class = reader.types.class_of([token.text]);
                unknown = Some(token.text).filter(|_| class == Class::Unknown).or(unknown);
                it.class = it.class.max(class);
                it.is_const |= token.text == "const";
            }
            Kind::Name => {
                // The word may be used in a cast from here on.
                reader.types.0.extend(
                    unknown
                        .filter(|_| it.class == Class::Unknown)
                        .map(|word| (word, Class::Unknown)),
                );
                return Ok(Declarator { name: token, ..it });
            }
            _ => return reader.cursor.expected("a name", token),
        }
        // A prototype need not name its parameters.
        if matches!(reader.cursor.token.kind, Kind::Comma | Kind::CLOSE) {
            return Ok(it);
        }
    }
}

pub fn declaration(reader: &mut Reader, is_in_function: bool) -> Result<Outcome> {
    let mut class = Class::default();
    loop {
        let it = declarator(reader, class)?;
        if reader.cursor.is(Kind::OPEN) && !is_in_function {
            return function_of_c(reader, &it);
        }
        if it.stars > 0 || it.is_reference && !it.is_const {
            return reader.source.refuse_pointer(it.name.offset);
        }
        variable(reader, &it)?;
        class = it.class;
        if !reader.cursor.take_if(Kind::Comma)? {
            return Ok(Outcome::Statement);
        }
    }
}

fn variable<'a>(reader: &mut Reader<'a>, it: &Declarator<'a>) -> Result<()> {
    let Token { text: name, offset, .. } = it.name;
    let mut lengths = Vec::new();
    while reader.cursor.take_if(SQUARE)? {
        let close = Kind::Close(Bracket::Square);
        let length = if reader.cursor.is(close) { Value::Nothing } else { reader.expression()? };
        lengths.push(
            reader.scope.values.whole_constant(length).and_then(|len| usize::try_from(len).ok()),
        );
        reader.cursor.expect(close, "`]`")?;
    }
    if reader.scope.arrays.contains_key(name) {
        return reader.source.fail(offset, "an array's name cannot be declared a second time");
    }
    let has_value =
        reader.cursor.take_if(Kind::Assign)? || matches!(reader.cursor.token.kind, Kind::Open(_));
    let value = if has_value { Some(reader.expression()?) } else { None };
    reader.scope.variables.declare(name, offset, it.declared());
    let Some(mut value) = value else { return Ok(()) };
    let values = &mut reader.scope.values;
    if let Some(shape) = lengths.iter().copied().collect::<Option<Vec<_>>>()
        && let Value::List(_) = value
        && let Some((given, numbers)) = values.flattened(value)?
        && (!shape.is_empty() || numbers.len() <= 1)
    {
        // What a list leaves out at its end is 0.
        let count = saturating_count(&shape);
        let is_in_order =
            numbers.len() <= 1 || given.len() == 1 || given.get(1..) == shape.get(1..);
        if !is_in_order || count < numbers.len().max(1) {
            return reader
                .source
                .fail(offset, "this list does not have the shape that is declared");
        }
        values.charge(count, offset)?;
        let zero = values.constant(0.0, Type::Integer);
        let padded = numbers.into_iter().chain(std::iter::repeat(zero)).take(count);
        value = values.nested(&shape, padded.map(Value::Number).collect(), offset)?;
    }
    reader.scope.assign(Place::new(name, offset), value).map(drop)
}

fn function_of_c<'a>(reader: &mut Reader<'a>, function: &Declarator) -> Result<Outcome> {
    reader.cursor.take()?;
    let mut parameters = Vec::new();
    while !reader.cursor.take_if(Kind::CLOSE)? {
        let it = declarator(reader, Class::default())?;
        let mut depth = it.stars;
        while reader.cursor.take_if(SQUARE)? {
            reader.cursor.skip_until(|_| false)?;
            reader.cursor.take()?;
            depth = depth.saturating_add(1);
        }
        let Declarator { stars, is_reference, .. } = it;
        let declared = Declared {
            is_parameter: true,
            depth,
            is_ragged: stars > 0 && depth > 1,
            is_reference,
            ..it.declared()
        };
        parameters.push((it.name, declared));
        end_parameter(reader, it.name)?;
    }
    while reader.cursor.is_word("const") || reader.cursor.is_word("noexcept") {
        reader.cursor.take()?;
    }
    if reader.cursor.is(Kind::Semicolon) {
        return Ok(Outcome::Statement);
    }
    if function.stars > 0 {
        return reader.source.refuse_pointer(function.name.offset);
    }
    reader.cursor.expect(Kind::Open(Bracket::Curly), "`{`")?;
    for (name, declared) in parameters {
        reader.scope.variables.declare(name.text, name.offset, declared);
    }
    Ok(Outcome::Function(function.class.converts_to()))
}

/// Reads a parameter's default value, if it has one, and the comma after it.
fn end_parameter(reader: &mut Reader, name: Token) -> Result<()> {
    if reader.cursor.take_if(Kind::Assign)?
        && let Value::Number(default) = reader.expression()?
    {
        let builder = &mut reader.scope.values.builder;
        let default = builder.value(default.id);
        builder.graph.defaults.extend(default.map(|value| (name.text.into(), value)));
    }
    match reader.cursor.token.kind {
        Kind::CLOSE | Kind::Colon => Ok(()),
        Kind::Comma | Kind::Semicolon => reader.cursor.take().map(drop),
        _ => reader.cursor.expected("`,` or `)`", reader.cursor.token),
    }
}

/// The parameters of a function of Julia's or Python's, up to and including `last`.
pub fn parameters(reader: &mut Reader, last: Kind) -> Result<()> {
    while !reader.cursor.take_if(last)? {
        let name = reader.cursor.token;
        if name.kind == Kind::Name {
            let declared = Declared { is_parameter: true, ..Declared::default() };
            reader.scope.variables.declare(name.text, name.offset, declared);
        } else if matches!(name.kind, Kind::End | Kind::Close(_)) {
            return reader.cursor.expected("a parameter", name);
        }
        // Any note of its type says nothing that counts here.
        reader.cursor.skip_until(|it| {
            it.kind == last || matches!(it.kind, Kind::Comma | Kind::Semicolon | Kind::Assign)
        })?;
        end_parameter(reader, name)?;
    }
    Ok(())
}

/// The head of a function of Julia's or Python's, after any keyword and before its body.
pub fn function(reader: &mut Reader) -> Result<()> {
    reader.cursor.take_if(Kind::Name)?;
    if reader.cursor.is(Kind::Assign) || reader.cursor.is(SQUARE) {
        let cause = "`function y = f(x)` is MATLAB, which is not supported";
        return reader.source.fail(reader.cursor.token.offset, cause);
    }
    reader.cursor.expect(Kind::OPEN, "`(`")?;
    parameters(reader, Kind::CLOSE)?;
    if reader.dialect.is(Syntax::Python) {
        reader.cursor.skip_until(|it| it.kind == Kind::Colon || it.starts_line)?;
        return reader.cursor.expect(Kind::Colon, "`:`").map(drop);
    }
    let is_end = |it: &Token| it.starts_line || matches!(it.kind, Kind::Assign | Kind::Semicolon);
    if reader.cursor.is(Kind::DoubleColon) {
        reader.cursor.skip_until(|it| is_end(it) || it.text == "where")?;
    }
    if reader.cursor.is_word("where") && !reader.cursor.token.starts_line {
        // `T(2)` converts to a type that the function is generic over.
        let names =
            reader.cursor.ahead().take_while(|it| !is_end(it)).filter(|it| it.kind == Kind::Name);
        reader.types.0.extend(names.skip(1).map(|it| (it.text, Class::Real)));
        reader.cursor.skip_until(is_end)?;
    }
    Ok(())
}

/// Whether Julia's `f(x) = …` comes next.
pub fn is_short_function(reader: &mut Reader) -> bool {
    if !reader.dialect.is(Syntax::Julia)
        || !reader.cursor.is(Kind::Name)
        || reader.cursor.peek() != Kind::OPEN
    {
        return false;
    }
    let mut depth = 0;
    let closes_parameters = |token: &Token| {
        depth += i32::from(matches!(token.kind, Kind::Open(_)))
            - i32::from(matches!(token.kind, Kind::Close(_)));
        depth == 0
    };
    let mut ahead = reader.cursor.ahead().skip(1);
    let after = ahead.find(closes_parameters).and_then(|_| ahead.next());
    after.is_some_and(|it| {
        matches!(it.kind, Kind::Assign | Kind::DoubleColon) || it.text == "where" && !it.starts_line
    })
}

/// After C's `typedef` or `using`.
pub fn type_alias(reader: &mut Reader, keyword: Token) -> Result<()> {
    if keyword.text == "typedef" {
        let it = declarator(reader, Class::default())?;
        reader
            .types
            .0
            .insert(it.name.text, if it.stars > 0 { Class::Unsupported } else { it.class });
    } else if reader.cursor.peek() == Kind::Assign {
        let name = reader.cursor.token.text;
        let rest = reader
            .cursor
            .ahead()
            .skip(2)
            .take_while(|it| it.kind != Kind::Semicolon && !it.starts_line);
        let class =
            reader.types.class_of(rest.filter(|it| it.kind == Kind::Name).map(|it| it.text));
        reader.types.0.insert(name, class);
    }
    reader.cursor.skip_statement()
}

/// After C++'s `template`. Its types are taken for floats, and its integers are inputs.
pub fn template(reader: &mut Reader) -> Result<()> {
    let offset = reader.cursor.token.offset;
    let words = reader.cursor.template_arguments()?;
    for pair in words.windows(2) {
        match (pair[0], reader.types.class(pair[0])) {
            ("typename" | "class", _) => _ = reader.types.0.insert(pair[1], Class::Real),
            (_, Some(class @ (Class::Integer | Class::Truth))) => {
                let declared =
                    Declared { ty: class.converts_to(), is_parameter: true, ..Declared::default() };
                reader.scope.variables.declare(pair[1], offset, declared);
            }
            _ => {}
        }
    }
    Ok(())
}

/// After Python's `import` or `from`.
pub fn import(reader: &mut Reader, keyword: Token) -> Result<()> {
    let mut module = String::new();
    if keyword.text == "from" {
        module = format!("{}.", reader.cursor.expect(Kind::Name, "a module")?.text);
        reader.cursor.expect(Kind::Name, "`import`")?;
    }
    // A name from any other module is a function of that name, or else an input. SymPy's `sinc` is not NumPy's.
    let is_known = unqualified(&module).is_empty();
    if is_known && reader.cursor.is(Kind::STAR) {
        reader.scope.imports.extend(["e", "newaxis"].map(|name| (name, format!("numpy.{name}"))));
    }
    let is_enclosed = reader.cursor.take_if(Kind::OPEN)?;
    while reader.cursor.is(Kind::Name) {
        let name = reader.cursor.take()?.text;
        let mut own = name;
        if reader.cursor.is_word("as") {
            reader.cursor.take()?;
            own = reader.cursor.expect(Kind::Name, "a name")?.text;
        }
        let full = if is_known || name == "sinc" { format!("{module}{name}") } else { name.into() };
        if full.len() > LONGEST_IMPORT {
            return reader.source.fail(
                keyword.offset,
                format!("an imported name may have up to {LONGEST_IMPORT} bytes"),
            );
        }
        reader.scope.imports.insert(own, full);
        if !reader.cursor.take_if(Kind::Comma)? {
            break;
        }
    }
    if is_enclosed {
        reader.cursor.expect(Kind::CLOSE, "`)`").map(drop)
    } else {
        reader.cursor.take_if(Kind::STAR).map(drop)
    }
}
