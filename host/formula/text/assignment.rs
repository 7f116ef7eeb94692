//! Assignments: plain, chained and compound ones, and those that unpack a tuple.

use super::expression::Reader;
use super::operator::{self, Surroundings, Use};
use super::scope::Place;
use super::token::{Bracket, Kind};
use super::value::{Offset, Value};
use crate::Result;
use crate::formula::graph::path::Subscript;

/// What stands before one `=`.
struct Targets<'a> {
    places: Vec<Place<'a>>,
    is_tuple: bool,
}

/// Whether an assignment comes next. It looks ahead only as far as the tokens could be its targets.
pub fn is_next(reader: &mut Reader, starts_statement: bool) -> bool {
    let dialect = reader.dialect;
    // The brackets that are open, and how many of those were open outside the current subscript.
    let (mut depth, mut outside_subscript) = (0, None);
    let mut follows_name = false;
    for (at, token) in reader.cursor.ahead().enumerate() {
        match token.kind {
            kind if kind.is_assignment() => return depth == 0 && at > 0,
            Kind::Semicolon => return false,
            _ if at > 0 && token.starts_line && depth == 0 => return false,
            Kind::Close(_) if depth == 0 => return false,
            Kind::Close(_) => {
                depth -= 1;
                outside_subscript = outside_subscript.filter(|outside| *outside < depth);
                follows_name = true;
            }
            Kind::Open(_) if outside_subscript.is_some() || at == 0 => depth += 1,
            _ if outside_subscript.is_some() => {}
            Kind::Open(Bracket::Square) if follows_name => {
                (outside_subscript, depth) = (Some(depth), depth + 1)
            }
            Kind::Name if !follows_name => follows_name = true,
            Kind::Comma if dialect.has_tuples => follows_name = false,
            Kind::STAR if dialect.is_typed && !follows_name => {}
            kind => {
                return starts_statement
                    && at == 1
                    && depth == 0
                    && dialect.annotation == Some(kind);
            }
        }
    }
    false
}

pub fn assignment(reader: &mut Reader) -> Result<()> {
    let mut chain = Vec::<Targets>::new();
    // After `b = a`, Python and Julia have one array with two names.
    let mut aliases = Vec::new();
    let value = loop {
        let targets = targets(reader)?;
        if reader.dialect.annotation == Some(reader.cursor.token.kind) {
            reader.cursor.skip_until(|it| it.kind == Kind::Assign || it.starts_line)?;
        }
        let sign = reader.cursor.take()?;
        match (sign.kind, &targets.places[..]) {
            (Kind::Assign, _) => chain.push(targets),
            // It writes to the caller's array, as a subscript would.
            (Kind::AssignEach, [place]) => {
                chain
                    .push(Targets { places: vec![Place { depth: 1, ..place.clone() }], ..targets });
            }
            (Kind::Update(operator), [place]) => {
                let operands = [reader.scope.read(place.clone())?, reader.expression()?];
                let at = Use { operator, offset: sign.offset as Offset };
                let around = Surroundings { is_alone: true, ..Surroundings::default() };
                let value = Value::Number(operator::apply(
                    &mut reader.scope.values,
                    at,
                    &operands,
                    around,
                )?);
                operator::check_caret(&reader.scope.values, value)?;
                chain.push(targets);
                break value;
            }
            _ => return reader.cursor.expected("`=`", sign),
        }
        if !is_next(reader, false) {
            let (first, items) = (reader.cursor.token, items(reader)?);
            let offset = first.offset;
            if matches!(items[..], [(Value::List(_), _)])
                && reader.scope.arrays.contains_key(first.text)
            {
                aliases.extend(
                    chain
                        .iter()
                        .flat_map(|it| &it.places)
                        .map(|it| it.name.clone())
                        .chain([first.text.into()]),
                );
            }
            break match items[..] {
                [(only, _)] => only,
                _ => reader.scope.values.list(items.iter().map(|it| it.0).collect(), true, offset),
            };
        }
    };
    chain.into_iter().try_rfold(value, |value, targets| store(reader, targets, value))?;
    for name in aliases {
        reader.scope.arrays.entry(name).and_modify(|array| array.is_aliased = true);
    }
    Ok(())
}

/// An expression, or several with commas between where that is a tuple. Each comes with its name, if it is
/// nothing but a name.
pub fn items<'a>(reader: &mut Reader<'a>) -> Result<Vec<(Value, Option<&'a str>)>> {
    let mut items = Vec::new();
    loop {
        let (first, second) = (reader.cursor.token, reader.cursor.ahead().nth(1));
        let value = reader.expression()?;
        let is_lone = second.is_none_or(|second| second.offset == reader.cursor.token.offset);
        let is_name = first.kind == Kind::Name && is_lone && !matches!(value, Value::Nothing);
        items.push((value, is_name.then_some(first.text)));
        if !(reader.dialect.has_tuples && reader.cursor.take_if(Kind::Comma)?) {
            return Ok(items);
        }
    }
}

fn targets<'a>(reader: &mut Reader<'a>) -> Result<Targets<'a>> {
    let bracket = match reader.cursor.token.kind {
        Kind::Open(bracket) => reader.cursor.take().map(|_| Some(bracket))?,
        _ => None,
    };
    let mut targets =
        Targets { places: vec![place(reader)?], is_tuple: bracket == Some(Bracket::Square) };
    while reader.cursor.take_if(Kind::Comma)? {
        targets.is_tuple = true;
        if reader.cursor.is(Kind::Name) {
            targets.places.push(place(reader)?);
        }
    }
    if let Some(bracket) = bracket {
        reader.cursor.expect(Kind::Close(bracket), &format!("`{}`", bracket.symbols()[1]))?;
    }
    Ok(targets)
}

fn place<'a>(reader: &mut Reader<'a>) -> Result<Place<'a>> {
    if reader.cursor.is(Kind::STAR) {
        let star = reader.cursor.take()?;
        return reader.pointee(star);
    }
    let name = reader.cursor.expect(Kind::Name, "a name")?;
    let mut subscripts = Vec::new();
    while reader.cursor.take_if(Kind::Open(Bracket::Square))? {
        reader.check_subscripts(name)?;
        loop {
            let each = reader.free_subscript()?;
            subscripts.push(each.map_or_else(|| reader.expression(), Ok)?);
            if !reader.cursor.take_if(Kind::Comma)? {
                break;
            }
        }
        reader.cursor.expect(Kind::Close(Bracket::Square), "`]`")?;
    }
    match subscripts.is_empty() {
        true => Ok(Place::new(name.text, name.offset)),
        false => reader.scope.place(name.text, name.offset, &subscripts),
    }
}

/// Returns the value as it was stored, which is what the rest of a chain gets.
fn store<'a>(reader: &mut Reader<'a>, mut targets: Targets<'a>, value: Value) -> Result<Value> {
    let scope = &mut reader.scope;
    if !targets.is_tuple {
        return scope.assign(targets.places.remove(0), value);
    }
    let (count, offset) = (targets.places.len(), targets.places[0].offset);
    let items = match (scope.values.items(value)?, value) {
        (Some(items), _) if items.len() == count => items,
        // An input is unpacked along its first axis.
        (None, Value::Number(input))
            if scope.values.builder.graph.input_path(input.id).is_some() =>
        {
            let graph = &mut scope.values.builder.graph;
            let path = graph.input_path(input.id).map(Box::from);
            graph.leading_shapes.extend(path.map(|path| (path, vec![count])));
            let row = |index| {
                let place =
                    Place { subscripts: vec![Subscript::Index(index)], ..Place::new("=", offset) };
                scope.subscripted(input, &place).map(Value::Number)
            };
            (0..count as isize).map(row).collect::<Result<_>>()?
        }
        (items, _) => {
            let given = items.map_or(1, |items| items.len());
            return reader.source.fail(offset, format!("{count} names are given {given} values"));
        }
    };
    for (place, item) in targets.places.into_iter().zip(items) {
        scope.assign(place, item)?;
    }
    Ok(value)
}

/// Whether the text is what SymPy's `cse` returns: `([(x0, …), …], [results])`.
pub fn is_cse(reader: &mut Reader) -> bool {
    const START: [Kind; 2] = [Kind::OPEN, Kind::Open(Bracket::Square)];
    let kinds: Vec<_> = reader.cursor.ahead().take(5).map(|token| token.kind).collect();
    matches!(
        kinds.strip_prefix(&START),
        Some(
            [Kind::OPEN, Kind::Name, Kind::Comma] | [Kind::Close(Bracket::Square), Kind::Comma, _]
        )
    )
}

/// Assigns the temporaries of SymPy's `cse`, and returns its results.
pub fn cse(reader: &mut Reader) -> Result<Vec<Value>> {
    reader.cursor.take()?;
    reader.cursor.take()?;
    while reader.cursor.take_if(Kind::OPEN)? {
        let name = reader.cursor.expect(Kind::Name, "a name")?;
        reader.cursor.expect(Kind::Comma, "`,`")?;
        let value = reader.expression()?;
        reader.scope.assign(Place::new(name.text, name.offset), value)?;
        reader.cursor.expect(Kind::CLOSE, "`)`")?;
        reader.cursor.take_if(Kind::Comma)?;
    }
    reader.cursor.expect(Kind::Close(Bracket::Square), "`]`")?;
    reader.cursor.expect(Kind::Comma, "`,`")?;
    let results = reader.expression()?;
    reader.cursor.expect(Kind::CLOSE, "`)`")?;
    Ok(reader.scope.values.items(results)?.unwrap_or(vec![results]))
}
