//! A text's results: what it returns or writes through its parameters, or else assigns and never reads.

use super::messages::{Source, quoted};
use super::scope::{Place, RETURNED, Scope, is_visible};
use super::token::Type;
use super::value::Value;
use super::variables::{Declared, Held};
use crate::Result;
use crate::formula::graph::{Definition, Graph, path};
use hashbrown::HashSet;
use std::borrow::Cow;

/// What a result is called that has no name of its own.
pub const UNNAMED_RESULT: &str = "result";

/// What the text's `return`s have in common.
#[derive(Default)]
pub struct Returns<'a> {
    /// Where the first is.
    first: Option<usize>,
    /// For each returned value, the name that every `return` gives it by.
    names: Vec<Option<&'a str>>,
    /// The type that a function in C returns.
    pub ty: Option<Type>,
}

impl<'a> Returns<'a> {
    /// Returns `items`, each with its name if it is a lone one. A tuple is several results, and so is a
    /// list that is no array.
    pub fn add(
        &mut self,
        scope: &mut Scope<'a>,
        mut items: Vec<(Value, Option<&'a str>)>,
        offset: usize,
    ) -> Result<()> {
        match items[..] {
            [(Value::Nothing, _)] => items.clear(),
            [(value @ Value::List(list), name)]
                if name.is_none()
                    && (scope.values.lists[list as usize].is_tuple
                        || scope.values.flattened(value)?.is_none()) =>
            {
                items =
                    scope.values.items(value)?.into_iter().flatten().map(|it| (it, None)).collect();
            }
            _ => {}
        }
        if self.first.is_none() {
            self.first = Some(offset);
            self.names = items.iter().map(|(_, name)| *name).collect();
        }
        if items.len() != self.names.len() {
            let cause = format!(
                "this returns {} values, and an earlier line {}",
                items.len(),
                self.names.len()
            );
            return scope.values.source.fail(offset, cause);
        }
        for (position, ((value, name), common)) in
            items.into_iter().zip(&mut self.names).enumerate()
        {
            *common = common.filter(|_| *common == name);
            let place = Place::new(format!("{RETURNED}{position}"), offset);
            let index = scope.variables.find_or_add(place.name.clone(), offset);
            scope.variables.all[index].declared =
                Declared { ty: self.ty, is_inferred: true, ..Declared::default() };
            scope.assign(place, value)?;
        }
        scope.stop();
        Ok(())
    }

    /// Whether all that is returned is a constant integer, which in C reports success.
    fn is_status(&self, scope: &Scope) -> bool {
        let is_constant = |it: Held| {
            it.number.ty != Type::Real && scope.values.builder.value(it.number.id).is_some()
        };
        scope.values.dialect.is_typed
            && scope.variables.held(&format!("{RETURNED}0")).is_some_and(is_constant)
    }
}

/// The whole graph, with its names and results.
pub fn finish(mut scope: Scope, returns: Returns, has_function: bool) -> Result<Graph> {
    let (source, is_typed) = (scope.values.source, scope.values.dialect.is_typed);
    if let Some(offset) =
        returns.first.filter(|_| !returns.names.is_empty() && !scope.has_stopped())
    {
        return source.fail(offset, "the code returns a value here, but not on every path");
    }
    let Assigned { names: assigned, unread, partial } = Assigned::of(&scope);
    let mut chosen: Vec<_> =
        assigned.iter().filter(|it| scope.outputs.contains(*it)).cloned().collect();
    let is_status =
        returns.is_status(&scope) && (!chosen.is_empty() || !has_function && !unread.is_empty());
    let returned = if is_status { &[] } else { &returns.names[..] };
    if chosen.is_empty() && returned.is_empty() {
        let is_result = |name: &&Cow<str>| {
            unread.contains(*name)
                || scope.last_assigned.as_ref() == Some(*name) && unread.is_empty()
        };
        chosen = assigned.iter().filter(is_result).cloned().collect();
    }
    let returned_names: HashSet<_> = returned.iter().flatten().copied().collect();
    chosen.retain(|name| !returned_names.contains(&**name));

    let last = chosen.iter().position(|name| scope.last_assigned.as_ref() == Some(name));
    let mut results = Vec::new();
    for name in &chosen {
        results.push((Box::from(&**name), definition(&mut scope, name)?));
    }
    let mut taken = HashSet::new();
    for (position, own) in returned.iter().enumerate() {
        let mut name = match own.filter(|name| taken.insert(*name)) {
            Some(name) => name.into(),
            None if returned.len() == 1 => UNNAMED_RESULT.into(),
            None => format!("{UNNAMED_RESULT}_{position}"),
        };
        while *own != Some(&name)
            && (scope.variables.find(&name).is_some() || returned_names.contains(&*name))
        {
            name.push('_');
        }
        results.push((name.into(), definition(&mut scope, &format!("{RETURNED}{position}"))?));
    }
    if results.is_empty() {
        return source.fail(
            0,
            if has_function { "the function has no result" } else { "the formula is empty" },
        );
    }
    let result = last.filter(|_| returned.is_empty()).unwrap_or(results.len() - 1);

    let mut names = std::collections::HashMap::with_capacity(assigned.len());
    for name in assigned.iter().filter(|name| !partial.contains(*name)) {
        names.insert(Box::from(&**name), definition(&mut scope, name)?);
    }
    let assigned_arrays = scope.arrays.keys().map(|name| path::name(name).into()).collect();
    let free_subscripts = scope.free_subscripts.iter().map(|name| Box::from(*name)).collect();
    let built = scope.values.builder.finish();
    let mut graph = Graph { names, results, result, assigned_arrays, free_subscripts, ..built };
    if scope.has_spare_inputs {
        graph.compact([], |_| 0);
    }
    check_inputs(&graph, source, is_typed, &scope.dereferenced).map(|()| graph)
}

fn check_inputs(
    graph: &Graph,
    source: &Source,
    is_typed: bool,
    dereferenced: &HashSet<&str>,
) -> Result<()> {
    let paths: HashSet<_> =
        graph.inputs.iter().filter(|_| is_typed).map(|(path, _)| &**path).collect();
    for (path, offset) in &graph.inputs {
        if graph.free_subscripts.contains(path) {
            let cause = format!(
                "{} is a subscript that stands for each element, so it has no value",
                quoted(path)
            );
            return source.fail(*offset, cause);
        }
        if path.ends_with(']') && dereferenced.contains(path::name(path)) {
            let name = path::name(path);
            return source.fail(
                *offset,
                format!(
                    "{} has a subscript here and `*` elsewhere: write `[0]` for that",
                    quoted(name)
                ),
            );
        }
        let is_input = |row: &str| row.ends_with(']') && paths.contains(row);
        if path::prefixes(path).skip(1).any(is_input) {
            let cause = format!(
                "{} is also used with fewer subscripts; if that tests a pointer, keep the function's \
                 parameters in the text",
                quoted(path::name(path))
            );
            return source.fail(*offset, cause);
        }
    }
    Ok(())
}

/// The names and the arrays that hold a value at the end.
struct Assigned<'a> {
    /// In the order in which they first appear.
    names: Vec<Cow<'a, str>>,
    /// Those whose last value, or that of one of their elements, is never read.
    unread: HashSet<Cow<'a, str>>,
    /// Those that some branch, or some element, leaves unassigned.
    partial: HashSet<Cow<'a, str>>,
}

impl<'a> Assigned<'a> {
    fn of(scope: &Scope<'a>) -> Self {
        let mut assigned =
            Self { names: Vec::new(), unread: HashSet::new(), partial: HashSet::new() };
        let mut counts = hashbrown::HashMap::<_, usize>::new();
        for variable in scope.variables.all.iter().filter(|it| is_visible(&it.path)) {
            if scope.arrays.contains_key(&variable.path) {
                assigned.names.push(variable.path.clone());
            }
            let Some(held) = variable.held else { continue };
            let name = match path::prefixes(&variable.path)
                .find_map(|it| scope.arrays.get_key_value(it))
            {
                Some((array, _)) => {
                    *counts.entry(array).or_default() += 1;
                    array
                }
                None => {
                    assigned.names.push(variable.path.clone());
                    &variable.path
                }
            };
            assigned.unread.extend((!held.is_read).then(|| name.clone()));
            assigned.partial.extend(held.is_partial.then(|| name.clone()));
        }
        for (name, array) in &scope.arrays {
            if counts.get(name).copied()
                != array.shape.iter().try_fold(1_usize, |all, len| all.checked_mul(*len))
            {
                assigned.partial.insert(name.clone());
            }
        }
        assigned
    }
}

/// The value of a name or an array. An element that is never assigned is an input.
fn definition(scope: &mut Scope, name: &str) -> Result<Definition> {
    let variable = &scope.variables.all[scope.variables.find(name).unwrap_or_default()];
    let offset = variable.offset;
    let Some(shape) = scope.arrays.get(name).map(|array| array.shape.clone()) else {
        return match variable.held {
            Some(held) => Ok(Definition::Value(held.number.id)),
            None => scope.values.source.fail(offset, "this is never reached"),
        };
    };
    let paths = scope.elements(name, &[], &shape, offset)?;
    let element = |path: String| match scope.variables.held(&path) {
        Some(held) => held.number.id,
        None => scope.input(&path, offset, Type::Real).id,
    };
    Ok(Definition::stacked(shape, paths.into_iter().map(element)))
}
