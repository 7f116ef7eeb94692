//! What a name stands for: one node, or an array that is put together from several.

use std::sync::Arc;

/// An index into a graph's nodes. Operands come before their users.
pub type Id = u32;

#[derive(Clone, Debug)]
pub enum Definition {
    Value(Id),
    Composite(Arc<Composite>),
}

/// Values stacked along leading axes, or a derivative, or a stack of derivatives.
#[derive(Debug)]
pub struct Composite {
    /// The lengths of the leading axes. Each place in them is a row.
    pub stack: Vec<usize>,
    /// For a derivative, the name of its input. A row is summed to that input's shape.
    pub by: Option<Box<str>>,
    /// In the order of their rows. A row of a derivative has a part for each subscript that its input
    /// is used with, and any other row has one part.
    pub parts: Vec<Part>,
}

#[derive(Clone, Copy, Debug)]
pub struct Part {
    /// In row-major order.
    pub row: usize,
    pub node: Id,
    /// For a derivative, the node of the input.
    pub input: Option<Id>,
}

impl Definition {
    /// `nodes`, in row-major order, along leading axes of these lengths.
    pub fn stacked(stack: Vec<usize>, nodes: impl IntoIterator<Item = Id>) -> Self {
        let part = |(row, node)| Part { row, node, input: None };
        let parts = nodes.into_iter().enumerate().map(part).collect();
        Self::Composite(Arc::new(Composite { stack, by: None, parts }))
    }

    fn composite(&self) -> Option<&Composite> {
        match self {
            Self::Value(_) => None,
            Self::Composite(composite) => Some(composite),
        }
    }

    pub fn stack(&self) -> &[usize] {
        self.composite().map_or(&[], |it| &it.stack)
    }

    pub fn by(&self) -> Option<&str> {
        self.composite()?.by.as_deref()
    }

    pub fn parts(&self) -> impl Iterator<Item = Part> + Clone {
        let (only, several) = match self {
            Self::Value(node) => (Some(Part { row: 0, node: *node, input: None }), &[][..]),
            Self::Composite(composite) => (None, &composite.parts[..]),
        };
        only.into_iter().chain(several.iter().copied())
    }

    pub fn nodes(&self) -> impl Iterator<Item = Id> + Clone {
        self.parts().map(|part| part.node)
    }

    /// The same definition in a graph where node `id` has become `new(id)`.
    pub fn renumbered(&self, new: impl Fn(Id) -> Id) -> Self {
        match self {
            Self::Value(node) => Self::Value(new(*node)),
            Self::Composite(composite) => {
                let part = |it: Part| Part { node: new(it.node), input: it.input.map(&new), ..it };
                let (stack, by) = (composite.stack.clone(), composite.by.clone());
                let parts = self.parts().map(part).collect();
                Self::Composite(Arc::new(Composite { stack, by, parts }))
            }
        }
    }
}
