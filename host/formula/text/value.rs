//! What an expression gives: a node of the graph with its type, or a list of values.

use super::dialect::Dialect;
use super::messages::Source;
use super::token::Type;
use crate::Result;
use crate::formula::graph::{Builder, Id, node};

/// Beyond one for each byte of the text, the most nodes, items of lists and merges of branches. It keeps
/// time and memory linear where a few bytes ask for many values, as `zeros(1000000000)` does.
const MOST_EXTRA_VALUES: usize = 1 << 22;

/// Offsets in the text, which has at most 64 MiB, are kept in 32 bits.
pub type Offset = u32;

/// Something about a number that may make a later use of it an error.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    None,
    /// It is the integer literal at this offset, which `f64` cannot hold.
    Rounded(Offset),
    /// It comes from integers alone, by way of the `^` at this offset. That was taken as a power, which is
    /// wrong in C and Python unless a float joins in.
    Caret(Offset),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Number {
    pub id: Id,
    pub ty: Type,
    pub mark: Mark,
}

impl Number {
    pub fn new(id: Id, ty: Type) -> Self {
        Self { id, ty, mark: Mark::None }
    }
}

#[derive(Clone, Copy)]
pub enum Value {
    Number(Number),
    /// An index into [`Values::lists`].
    List(u32),
    /// A parameter that is a pointer. All that can be asked of it is whether it is null, which it is not.
    Pointer(Offset),
    /// A subscript that stands for each element, with the offset and the length of its name or its `:`.
    Each(Offset, u32),
    /// Python's `None`, or Julia's `nothing`. As a number it is NaN.
    Nothing,
}

pub struct List {
    pub items: Vec<Value>,
    pub is_tuple: bool,
    pub offset: usize,
}

/// The graph that is being built, and the lists of its nodes.
pub struct Values<'a> {
    pub source: &'a Source<'a>,
    pub dialect: &'static Dialect,
    pub builder: Builder,
    pub lists: Vec<List>,
    /// What counts towards [`MOST_EXTRA_VALUES`], apart from the nodes.
    charged: usize,
}

/// The type of a value that is one of these, or their sum or product if `is_arithmetic`.
pub fn common_type(numbers: &[Number], is_arithmetic: bool) -> Type {
    match numbers {
        _ if numbers.iter().any(|it| it.ty == Type::Real) => Type::Real,
        _ if is_arithmetic || numbers.iter().any(|it| it.ty == Type::Integer) => Type::Integer,
        _ => Type::Truth,
    }
}

/// The number of elements in an array of this shape. It saturates, so that [`Values::charge`] refuses it.
pub fn saturating_count(shape: &[usize]) -> usize {
    shape.iter().fold(1, |count, len| count.saturating_mul(*len))
}

impl<'a> Values<'a> {
    pub fn new(source: &'a Source<'a>, dialect: &'static Dialect) -> Self {
        // Generated code has about one node for each four bytes.
        let builder = Builder::with_capacity((source.text.len() / 4).min(1 << 20));
        Self { source, dialect, builder, lists: Vec::new(), charged: 0 }
    }

    /// Counts `values` more, and fails if the text has then expanded past the limit.
    pub fn charge(&mut self, values: usize, offset: usize) -> Result<()> {
        self.charged = self.charged.saturating_add(values);
        let limit = self.source.text.len() + MOST_EXTRA_VALUES;
        if self.charged.saturating_add(self.builder.graph.nodes.len()) > limit {
            let cause = format!(
                "the text expands to more values than the limit, which is one for each of its bytes and \
                 {MOST_EXTRA_VALUES} more"
            );
            return self.source.fail(offset, cause);
        }
        Ok(())
    }

    #[inline]
    pub fn constant(&mut self, value: f64, ty: Type) -> Number {
        Number::new(self.builder.constant(value), ty)
    }

    #[inline(always)]
    pub fn number(&mut self, value: Value) -> Result<Number> {
        match value {
            Value::Number(number) => Ok(number),
            Value::Nothing => Ok(self.constant(f64::NAN, Type::Real)),
            Value::List(list) => self.source.fail(
                self.lists[list as usize].offset,
                "this is a list, and a number is needed: a list can be assigned, returned or given a \
                 subscript",
            ),
            Value::Pointer(offset) => self.source.refuse_pointer(offset as usize),
            Value::Each(offset, _) => self.source.fail(offset as usize, "slices are not supported"),
        }
    }

    /// 1 where the value is not 0, and 0 elsewhere.
    pub fn truth(&mut self, value: Value) -> Result<Number> {
        match value {
            Value::Pointer(_) => Ok(self.constant(1.0, Type::Truth)),
            _ => self.number(value).map(|number| self.cast(number, Type::Truth)),
        }
    }

    /// A node that is not 0 where the value is true.
    pub fn condition(&mut self, value: Value) -> Result<Id> {
        match value {
            Value::Number(number) => Ok(number.id),
            _ => Ok(self.truth(value)?.id),
        }
    }

    pub fn cast(&mut self, number: Number, to: Type) -> Number {
        let id = number.id;
        match (number.ty, to) {
            (from, _) if from == to => number,
            (_, Type::Truth) => Number::new(node!(self.builder, Unequal(id, 0.0)), to),
            // Adding 0 turns −0 into 0.
            (Type::Real, Type::Integer) => {
                Number::new(node!(self.builder, Add(Trunc(id), 0.0)), to)
            }
            _ => Number::new(id, to),
        }
    }

    pub fn choose(&mut self, condition: Id, yes: Number, no: Number) -> Number {
        Number::new(self.builder.choose(condition, yes.id, no.id), common_type(&[yes, no], false))
    }

    /// The value as a whole number, if it is a constant one.
    pub fn whole_constant(&self, value: Value) -> Option<isize> {
        let Value::Number(number) = value else { return None };
        let constant = self.builder.value(number.id)?;
        (constant.fract() == 0.0 && constant.abs() < 1e15).then_some(constant as isize)
    }

    pub fn list(&mut self, items: Vec<Value>, is_tuple: bool, offset: usize) -> Value {
        self.lists.push(List { items, is_tuple, offset });
        Value::List(self.lists.len() as u32 - 1)
    }

    /// The items of a list. A list can be used many times, so each use counts towards the limit.
    pub fn items(&mut self, value: Value) -> Result<Option<Vec<Value>>> {
        let Value::List(list) = value else { return Ok(None) };
        let List { items, offset, .. } = &self.lists[list as usize];
        let (items, offset) = (items.clone(), *offset);
        self.charge(items.len(), offset).map(|()| Some(items))
    }

    /// Lists of lists that hold `items`, in row-major order. No axis is empty.
    pub fn nested(
        &mut self,
        shape: &[usize],
        mut items: Vec<Value>,
        offset: usize,
    ) -> Result<Value> {
        for len in shape.iter().rev() {
            self.charge(items.len(), offset)?;
            items = items.chunks(*len).map(|row| self.list(row.into(), false, offset)).collect();
        }
        Ok(items[0])
    }

    /// The shape of a value, and its numbers in row-major order. `None` if its lists differ in length.
    pub fn flattened(&mut self, value: Value) -> Result<Option<(Vec<usize>, Vec<Number>)>> {
        let (mut shape, mut level) = (Vec::new(), vec![value]);
        while level.iter().any(|value| matches!(value, Value::List(_))) {
            let (mut next, mut len) = (Vec::new(), None);
            for value in level {
                match self.items(value)? {
                    Some(items) if *len.get_or_insert(items.len()) == items.len() => {
                        next.extend(items)
                    }
                    _ => return Ok(None),
                }
            }
            shape.extend(len);
            level = next;
        }
        let numbers = level.into_iter().map(|value| self.number(value)).collect::<Result<_>>()?;
        Ok(Some((shape, numbers)))
    }
}
