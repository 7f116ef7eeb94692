//! The value that each variable holds, through blocks and branches.
//!
//! Both branches of an `if` are read, one after the other, and each logs the variables that it changes. At
//! the end, each such variable gets a `where` of its two values.

use super::token::Type;
use super::value::Number;
use hashbrown::HashMap;
use std::borrow::Cow;
use std::collections::BTreeMap;

/// An index into [`Variables::all`].
pub type Index = usize;

/// What a declaration says of a name.
#[derive(Clone, Copy, Default)]
pub struct Declared {
    /// What its values are converted to.
    pub ty: Option<Type>,
    /// Whether it is declared to take the type of its values. In C, a name that is never declared is a float.
    pub is_inferred: bool,
    /// Whether its type is one that floats cannot stand for, such as an unsigned or a complex one.
    pub is_unsupported: bool,
    pub is_parameter: bool,
    /// For a parameter: the subscripts or `*`s that lead to a number.
    pub depth: u8,
    /// Whether it is an array of pointers, whose rows may differ in length.
    pub is_ragged: bool,
    /// Whether assigning to it changes the caller's variable.
    pub is_reference: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Held {
    pub number: Number,
    pub is_read: bool,
    /// Whether some branch leaves it unassigned, so that it is an input there.
    pub is_partial: bool,
}

/// A name, or one element of an array.
#[derive(Clone)]
pub struct Variable<'a> {
    pub path: Cow<'a, str>,
    /// Where it is first declared or assigned.
    pub offset: usize,
    pub declared: Declared,
    pub held: Option<Held>,
}

struct Branch {
    /// What each variable that has changed held before the `if`.
    before: BTreeMap<Index, Option<Held>>,
    /// After `else`: what those that the first branch changed held at its end.
    first: Option<BTreeMap<Index, Option<Held>>>,
}

#[derive(Default)]
pub struct Variables<'a> {
    pub all: Vec<Variable<'a>>,
    by_path: HashMap<Cow<'a, str>, Index>,
    branches: Vec<Branch>,
    /// For each open block, the variables that its declarations hide.
    blocks: Vec<Vec<(Index, Declared, Option<Held>)>>,
}

impl<'a> Variables<'a> {
    pub fn find(&self, path: &str) -> Option<Index> {
        if self.all.is_empty() { None } else { self.by_path.get(path).copied() }
    }

    pub fn find_or_add(&mut self, path: Cow<'a, str>, offset: usize) -> Index {
        *self.by_path.entry(path).or_insert_with_key(|path| {
            self.all.push(Variable {
                path: path.clone(),
                offset,
                declared: Declared::default(),
                held: None,
            });
            self.all.len() - 1
        })
    }

    pub fn held(&self, path: &str) -> Option<Held> {
        self.all[self.find(path)?].held
    }

    pub fn set(&mut self, index: Index, held: Option<Held>) {
        let before = std::mem::replace(&mut self.all[index].held, held);
        if let Some(branch) = self.branches.last_mut() {
            branch.before.entry(index).or_insert(before);
        }
    }

    pub fn declare(&mut self, name: &'a str, offset: usize, declared: Declared) {
        let index = self.find_or_add(name.into(), offset);
        let hidden = std::mem::replace(&mut self.all[index].declared, declared);
        if let Some(block) = self.blocks.last_mut() {
            block.push((index, hidden, self.all[index].held));
        }
        self.set(index, None);
    }

    pub fn open_block(&mut self) {
        self.blocks.push(Vec::new());
    }

    /// Unless `keeps_names`, the names that the block declared get their outer meanings again, and are
    /// returned.
    pub fn close_block(&mut self, keeps_names: bool) -> Vec<Index> {
        let hidden = self.blocks.pop().filter(|_| !keeps_names).unwrap_or_default();
        for (index, declared, held) in hidden.iter().copied().rev() {
            self.all[index].declared = declared;
            self.set(index, held);
        }
        hidden.into_iter().map(|(index, ..)| index).collect()
    }

    pub fn open_branch(&mut self) {
        self.branches.push(Branch { before: BTreeMap::new(), first: None });
    }

    /// Undoes the innermost branch, and returns what it had changed.
    fn undo(&mut self) -> BTreeMap<Index, Option<Held>> {
        let before = self.branches.last_mut().map(|it| std::mem::take(&mut it.before));
        let swap =
            |(index, held): (Index, _)| (index, std::mem::replace(&mut self.all[index].held, held));
        before.into_iter().flatten().map(swap).collect()
    }

    pub fn start_else(&mut self) {
        let first = self.undo();
        if let Some(branch) = self.branches.last_mut() {
            branch.first = Some(first);
        }
    }

    /// Undoes both branches. Returns each variable that one changed, with what it held after each.
    pub fn close_branch(&mut self) -> Vec<(Index, [Option<Held>; 2])> {
        let last = self.undo();
        let sides = match self.branches.pop().and_then(|branch| branch.first) {
            Some(first) => [first, last],
            None => [last, BTreeMap::new()],
        };
        let mut both = BTreeMap::new();
        for (side, changed) in sides.into_iter().enumerate() {
            for (index, held) in changed {
                both.entry(index).or_insert([self.all[index].held; 2])[side] = held;
            }
        }
        both.into_iter().collect()
    }
}
