//! Reading and assigning names, with their subscripts.
//!
//! A name that has no value is an input. Each element of an array that the text assigns is a variable of
//! its own. So is each value that the text returns, under a name that no text can use.

use super::dialect::{Dialect, Syntax};
use super::messages::{Source, quoted};
use super::names;
use super::token::Type;
use super::value::{Number, Offset, Value, Values, saturating_count};
use super::variables::{Declared, Held, Index, Variables};
use crate::Result;
use crate::formula::graph::Id;
use crate::formula::graph::path::{self, MOST_AXES, Subscript};
use hashbrown::{HashMap, HashSet};
use std::borrow::Cow;

/// The variable that is 1 until the code returns, and 0 from then on.
const RUNNING: &str = "is running";
/// The variables of returned values are this and a number.
pub const RETURNED: &str = "returned ";

/// A name with its subscripts, as it is read or assigned.
#[derive(Clone)]
pub struct Place<'a> {
    pub name: Cow<'a, str>,
    pub offset: usize,
    /// Without any at the end that stand for each element.
    pub subscripts: Vec<Subscript>,
    /// The number of subscripts and `*`s that were written.
    pub depth: usize,
}

impl<'a> Place<'a> {
    pub fn new(name: impl Into<Cow<'a, str>>, offset: usize) -> Self {
        Self { name: name.into(), offset, subscripts: Vec::new(), depth: 0 }
    }
}

/// An array whose elements the text assigns.
pub struct Array {
    /// Large enough for every element that has been assigned.
    pub shape: Vec<usize>,
    /// Whether it was made from a list, so that this is its true shape.
    is_complete: bool,
    /// Whether another name stands for the same memory, in the code's own language.
    pub is_aliased: bool,
}

pub struct Scope<'a> {
    pub values: Values<'a>,
    pub variables: Variables<'a>,
    pub arrays: HashMap<Cow<'a, str>, Array>,
    /// The parameters through which the code changes its caller's values.
    pub outputs: HashSet<Cow<'a, str>>,
    pub last_assigned: Option<Cow<'a, str>>,
    /// The longest list of names that stand for each element, such as `i` and `j` in `a[i][j]`.
    pub free_subscripts: Vec<&'a str>,
    /// The full name of each name that Python imports.
    pub imports: HashMap<&'a str, String>,
    /// The pointers that have `*` before them.
    pub dereferenced: HashSet<&'a str>,
    /// Whether a branch has made an input that no result may need.
    pub has_spare_inputs: bool,
}

impl<'a> Scope<'a> {
    pub fn new(source: &'a Source<'a>, dialect: &'static Dialect) -> Self {
        Self {
            values: Values::new(source, dialect),
            variables: Variables::default(),
            arrays: HashMap::new(),
            outputs: HashSet::new(),
            last_assigned: None,
            free_subscripts: Vec::new(),
            imports: HashMap::new(),
            dereferenced: HashSet::new(),
            has_spare_inputs: false,
        }
    }

    fn fail<T>(&self, place: &Place, predicate: &str) -> Result<T> {
        self.values.source.fail(place.offset, format!("{} {predicate}", quoted(&place.name)))
    }

    /// `name`, with its first part as it was imported.
    pub fn imported<'n>(&self, name: &'n str) -> Cow<'n, str> {
        if self.imports.is_empty() {
            return name.into();
        }
        let (first, rest) = name.split_at(name.find('.').unwrap_or(name.len()));
        self.imports.get(first).map_or(name.into(), |full| format!("{full}{rest}").into())
    }

    /// The place that a name and these subscripts stand for.
    pub fn place(&mut self, name: &'a str, offset: usize, written: &[Value]) -> Result<Place<'a>> {
        let mut place = Place { depth: written.len(), ..Place::new(name, offset) };
        let Values { source, dialect, .. } = self.values;
        if written.len() > MOST_AXES {
            return self
                .fail(&place, &format!("has more subscripts than the limit of {MOST_AXES}"));
        }
        let mut free = Vec::new();
        for value in written {
            if let &Value::Each(start, len) = value {
                free.extend(
                    Some(&source.text[start as usize..][..len as usize]).filter(|it| *it != ":"),
                );
                place.subscripts.push(Subscript::Each);
                continue;
            }
            if matches!(value, Value::Nothing) && dialect.is(Syntax::Python) {
                place.subscripts.push(Subscript::NewAxis);
                continue;
            }
            let Some(index) = self.values.whole_constant(*value) else {
                let cause = "has a subscript that is neither a constant nor a lone name for each element; \
                             pass a shifted or gathered array as an input of its own";
                return self.fail(&place, cause);
            };
            let first = dialect.first_subscript.unwrap_or(0);
            if index < first && !dialect.counts_from_end {
                return self.fail(
                    &place,
                    &format!("has the subscript {index}, but they start at {first}"),
                );
            }
            place.subscripts.push(Subscript::Index(index - first));
        }
        while place.subscripts.pop_if(|subscript| *subscript == Subscript::Each).is_some() {}
        // Arrays broadcast along their last axes, so `a[i][j] * b[j]` means what it says.
        let is_repeated = free.iter().collect::<HashSet<_>>().len() < free.len();
        if is_repeated
            || !(self.free_subscripts.ends_with(&free) || free.ends_with(&self.free_subscripts))
        {
            let cause = "does not have the same free subscripts as the rest, in the same order; give the \
                         inputs shapes that broadcast, and leave the subscripts out";
            return self.fail(&place, cause);
        }
        if free.len() > self.free_subscripts.len() {
            self.free_subscripts = free;
        }
        Ok(place)
    }

    /// What is declared of the place. Each row of a ragged array becomes a name of its own.
    fn declared(&self, place: &mut Place<'a>) -> Result<Declared> {
        let declared = self.variables.find(&place.name).map(|it| self.variables.all[it].declared);
        let declared = declared.unwrap_or_default();
        if declared.is_unsupported {
            return self.fail(
                place,
                "has a type that is not supported: use a float, a signed integer or `bool`",
            );
        }
        if declared.is_ragged && matches!(place.subscripts[..], [Subscript::Index(_), ..]) {
            place.name = path::join(&place.name, [place.subscripts.remove(0)]).into();
        }
        Ok(declared)
    }

    pub fn read(&mut self, mut place: Place<'a>) -> Result<Value> {
        let declared = self.declared(&mut place)?;
        if place.depth < declared.depth.into() {
            return Ok(Value::Pointer(place.offset as Offset));
        }
        let ty = declared.ty.unwrap_or(Type::Real);
        if !self.arrays.is_empty() && self.arrays.contains_key(&place.name) {
            return self.read_array(&place, ty);
        }
        match self.read_variable(&place.name) {
            Some(number) => self.subscripted(number, &place).map(Value::Number),
            None if declared.is_parameter || place.depth > 0 => {
                self.check_plain(&place)?;
                let path = path::join(&place.name, place.subscripts.iter().copied());
                Ok(Value::Number(self.input(&path, place.offset, ty)))
            }
            None => self.unassigned(&place, ty),
        }
    }

    fn check_plain(&self, place: &Place) -> Result<()> {
        match place.name.contains(['.', ':']) {
            true => self.fail(place, "is no known constant, and fields are not supported"),
            false => Ok(()),
        }
    }

    fn read_variable(&mut self, path: &str) -> Option<Number> {
        let index = self.variables.find(path)?;
        let held = self.variables.all[index].held.as_mut()?;
        held.is_read = true;
        Some(held.number)
    }

    pub fn input(&mut self, path: &str, offset: usize, ty: Type) -> Number {
        Number::new(self.values.builder.input(path, offset), ty)
    }

    /// A constant or an input.
    fn unassigned(&mut self, place: &Place, ty: Type) -> Result<Value> {
        let (name, dialect) = (self.imported(&place.name), self.values.dialect);
        let default = names::default_value(&name);
        let own = dialect
            .constants
            .iter()
            .find(|(known, ..)| *known == name)
            .map(|&(_, value, ty)| (value, ty));
        let common = names::constant(&name)
            .or(default.filter(|_| dialect.is_typed && name.starts_with("M_")));
        if let Some((value, ty)) = own.or(common.map(|value| (value, Type::Real))) {
            return Ok(Value::Number(self.values.constant(value, ty)));
        }
        if dialect.nothing == Some(&name) || name.ends_with(".newaxis") {
            return Ok(Value::Nothing);
        }
        self.check_plain(&Place::new(name, place.offset))?;
        self.values
            .builder
            .graph
            .defaults
            .extend(default.map(|value| (place.name.as_ref().into(), value)));
        Ok(Value::Number(self.input(&place.name, place.offset, ty)))
    }

    /// `number` with the subscripts of `place`. Only an input has axes that the text can select along.
    pub fn subscripted(&mut self, number: Number, place: &Place) -> Result<Number> {
        if place.subscripts.is_empty() {
            return Ok(number);
        }
        let Some(input) = self
            .values
            .builder
            .graph
            .input_path(number.id)
            .filter(|it| !it.contains(':') && !it.contains("[None]"))
        else {
            return self.fail(
                place,
                "is computed for each element, so only a subscript for each element can follow it",
            );
        };
        let path = path::join(input, place.subscripts.iter().copied());
        self.values.charge(path.len(), place.offset)?;
        Ok(self.input(&path, place.offset, number.ty))
    }

    /// The place's subscripts in an array that the text assigns.
    fn indices(&self, place: &Place) -> Result<Vec<usize>> {
        let complete = self.arrays.get(&place.name).filter(|array| array.is_complete);
        let index = |(axis, subscript): (usize, &Subscript)| {
            let len = complete.and_then(|array| array.shape.get(axis)).map(|len| *len as isize);
            match (*subscript, len) {
                (Subscript::Each | Subscript::NewAxis, _) => self.fail(
                    place,
                    "is assigned by element, so its constant subscripts must come first",
                ),
                (Subscript::Index(index), Some(len)) if (-len..len).contains(&index) => {
                    Ok(index.rem_euclid(len) as usize)
                }
                (_, Some(len)) => {
                    self.fail(place, &format!("has only {len} elements along axis {axis}"))
                }
                (Subscript::Index(index @ 0..), None) => Ok(index as usize),
                _ => self
                    .fail(place, "has no known length, so a subscript cannot count from its end"),
            }
        };
        place.subscripts.iter().enumerate().map(index).collect()
    }

    /// An element, or else lists of the elements whose subscripts start with those of `place`.
    fn read_array(&mut self, place: &Place, ty: Type) -> Result<Value> {
        let indices = self.indices(place)?;
        let Some(shape) = self.arrays[&place.name].shape.get(indices.len()..).map(<[_]>::to_vec)
        else {
            return self.fail(place, "has more subscripts here than where it is assigned");
        };
        if !shape.is_empty() {
            // There, fewer subscripts count through all the elements.
            if self.values.dialect.is(Syntax::Julia) && place.depth == 1 && !indices.is_empty() {
                return self.fail(place, "is a matrix, and needs a subscript for each axis");
            }
            let array = &self.arrays[&place.name];
            let leading =
                (!array.is_complete).then(|| (place.name.as_ref().into(), array.shape.clone()));
            self.values.builder.graph.leading_shapes.extend(leading);
        }
        let mut items = Vec::new();
        for path in self.elements(&place.name, &indices, &shape, place.offset)? {
            let number =
                self.read_variable(&path).unwrap_or_else(|| self.input(&path, place.offset, ty));
            items.push(Value::Number(number));
        }
        self.values.nested(&shape, items, place.offset)
    }

    /// The paths of the elements of `name[first..]`, which has this shape.
    pub fn elements(
        &mut self,
        name: &str,
        first: &[usize],
        shape: &[usize],
        offset: usize,
    ) -> Result<Vec<String>> {
        let count = saturating_count(shape);
        // One element is paid for by the text that names it. A long name counts as several values.
        self.values.charge((count - 1).saturating_mul(1 + name.len() / 16), offset)?;
        let path = |index| {
            let subscripts = first.iter().copied().chain(path::unravel(index, shape));
            path::join(name, subscripts.map(|it| Subscript::Index(it as isize)))
        };
        Ok((0..count).map(path).collect())
    }

    /// Assigns a number or a list, and returns it as it was stored.
    pub fn assign(&mut self, mut place: Place<'a>, value: Value) -> Result<Value> {
        let declared = self.declared(&mut place)?;
        if place.depth < declared.depth.into() {
            return self.values.source.refuse_pointer(place.offset);
        }
        if place.name.contains(['.', ':']) {
            return self.fail(&place, "cannot be assigned: fields are not supported");
        }
        let is_output = declared.is_parameter && (declared.is_reference || place.depth > 0);
        if is_output {
            self.outputs.insert(place.name.clone());
        }
        if !place.name.starts_with(RETURNED) {
            self.last_assigned = Some(place.name.clone());
        }
        let ty = declared
            .ty
            .or((self.values.dialect.is_typed && !declared.is_inferred).then_some(Type::Real));
        let stored = |values: &mut Values, number| ty.map_or(number, |ty| values.cast(number, ty));
        if place.subscripts.is_empty() && !matches!(value, Value::List(_)) {
            if self.arrays.contains_key(&place.name) {
                return self.fail(&place, "is an array, and cannot also be given one value");
            }
            let number = self.values.number(value)?;
            let number = stored(&mut self.values, number);
            self.store(place.name, place.offset, number, is_output);
            return Ok(Value::Number(number));
        }
        let Some((shape, numbers)) = self.values.flattened(value)?.filter(|it| !it.1.is_empty())
        else {
            return self
                .fail(&place, "is given a list that is empty, or whose rows differ in length");
        };
        let indices = self.indices(&place)?;
        self.grow(&place, &indices, &shape)?;
        for (path, number) in
            self.elements(&place.name, &indices, &shape, place.offset)?.into_iter().zip(numbers)
        {
            let number = stored(&mut self.values, number);
            self.store(path.into(), place.offset, number, is_output);
        }
        Ok(value)
    }

    /// Makes the array at `place` large enough to hold a value of this shape at `indices`.
    fn grow(&mut self, place: &Place<'a>, indices: &[usize], shape: &[usize]) -> Result<()> {
        if self.variables.held(&place.name).is_some() {
            return self.fail(
                place,
                "has one value for each element, and cannot also be an array of them",
            );
        }
        let needed: Vec<_> =
            indices.iter().map(|index| index + 1).chain(shape.iter().copied()).collect();
        if needed.len() > MOST_AXES {
            return self.fail(place, &format!("has more axes than the limit of {MOST_AXES}"));
        }
        self.variables.find_or_add(place.name.clone(), place.offset);
        let new =
            || Array { shape: needed.clone(), is_complete: indices.is_empty(), is_aliased: false };
        let array = self.arrays.entry(place.name.clone()).or_insert_with(new);
        if array.is_aliased && !indices.is_empty() {
            return self
                .fail(place, "shares its elements with another name, so they cannot be assigned");
        }
        if array.shape.len() != needed.len() || array.shape[indices.len()..] != *shape {
            return self.fail(place, "has another shape here than where it was assigned before");
        }
        array.shape.iter_mut().zip(needed).for_each(|(len, needed)| *len = needed.max(*len));
        Ok(())
    }

    /// Where the code has already returned, an output or a returned value stays as it is.
    fn store(&mut self, path: Cow<'a, str>, offset: usize, mut number: Number, is_output: bool) {
        let is_returned = path.starts_with(RETURNED);
        let index = self.variables.find_or_add(path, offset);
        if (is_output || is_returned)
            && let Some(running) = self.variables.held(RUNNING)
            && let Some(old) = self.held_or_input(index, self.variables.all[index].held)
        {
            number = self.values.choose(running.number.id, number, old.number);
        }
        self.variables.set(index, Some(Held { number, is_read: false, is_partial: false }));
    }

    /// `held`, or else the input that an unassigned variable stands for. A returned value has none.
    fn held_or_input(&mut self, index: Index, held: Option<Held>) -> Option<Held> {
        let variable = &self.variables.all[index];
        if held.is_some() || variable.path.starts_with(RETURNED) {
            return held;
        }
        let number = match &*variable.path {
            RUNNING => self.values.constant(1.0, Type::Truth),
            path => {
                let owner =
                    self.variables.find(path::name(path)).map(|it| self.variables.all[it].declared);
                let ty = owner.and_then(|it| it.ty).unwrap_or(Type::Real);
                Number::new(self.values.builder.input(path, variable.offset), ty)
            }
        };
        self.has_spare_inputs |= variable.path != RUNNING;
        Some(Held { number, is_read: true, is_partial: !variable.declared.is_parameter })
    }

    /// Ends an `if`, whose first branch is taken where `condition` is not 0.
    pub fn merge_branches(&mut self, condition: Id, offset: usize) -> Result<()> {
        let changed = self.variables.close_branch();
        self.values.charge(changed.len(), offset)?;
        let running = changed.iter().find(|(index, _)| self.variables.all[*index].path == RUNNING);
        let has_returned =
            running.map_or([false; 2], |(_, sides)| sides.map(|it| self.is_zero(it)));
        for (index, [yes, no]) in changed {
            let path = &self.variables.all[index].path;
            let is_local =
                is_visible(path) && !path::prefixes(path).any(|it| self.outputs.contains(it));
            let merged = match self.values.builder.value(condition) {
                Some(0.0) => no,
                Some(_) => yes,
                None if yes == no || is_local && has_returned == [false, true] => yes,
                None if is_local && has_returned == [true, false] => no,
                None => match (self.held_or_input(index, yes), self.held_or_input(index, no)) {
                    (Some(yes), Some(no)) => Some(Held {
                        number: self.values.choose(condition, yes.number, no.number),
                        is_read: yes.is_read && no.is_read,
                        is_partial: yes.is_partial || no.is_partial,
                    }),
                    (yes, no) => yes.or(no),
                },
            };
            self.variables.set(index, merged);
        }
        Ok(())
    }

    /// Ends a block. Unless `keeps_names`, what it declared is forgotten.
    pub fn close_block(&mut self, keeps_names: bool) -> Result<()> {
        for index in self.variables.close_block(keeps_names) {
            let (name, offset) =
                (self.variables.all[index].path.clone(), self.variables.all[index].offset);
            let Some(array) = self.arrays.remove(&name) else { continue };
            for path in self.elements(&name, &[], &array.shape, offset)? {
                self.variables
                    .find(&path)
                    .into_iter()
                    .for_each(|element| self.variables.set(element, None));
            }
        }
        Ok(())
    }

    /// From here on, the code has returned.
    pub fn stop(&mut self) {
        let number = self.values.constant(0.0, Type::Truth);
        let index = self.variables.find_or_add(RUNNING.into(), 0);
        self.variables.set(index, Some(Held { number, is_read: true, is_partial: true }));
    }

    /// Whether every path has returned.
    pub fn has_stopped(&self) -> bool {
        self.is_zero(self.variables.held(RUNNING))
    }

    fn is_zero(&self, held: Option<Held>) -> bool {
        held.is_some_and(|it| self.values.builder.value(it.number.id) == Some(0.0))
    }
}

/// Whether the text can use this variable's name.
pub fn is_visible(path: &str) -> bool {
    path != RUNNING && !path.starts_with(RETURNED)
}
