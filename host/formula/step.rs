//! The steps of a formula whose values have slots. The tape and the compiler both start from them.

use warpwise_gpu::kernels::formula::Op;

pub type Slot = u8;

/// Ports are the inputs, then the outputs. Rows are in the scratch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Load { port: u32, to: Slot },
    Store { port: u32, from: Slot },
    Spill { row: u32, from: Slot },
    Restore { row: u32, to: Slot },
    Apply { op: Op, operands: Operands, to: Slot },
}

// A text can have a step for each of its bytes.
const _: () = assert!(size_of::<Step>() == 16);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Value(Slot),
    Constant(f64),
}

/// Up to three sources. The graph lets at most one of them be a constant.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Operands {
    len: u8,
    slots: [Slot; 3],
    /// As bytes, which need no padding.
    constant: [u8; 8],
}

impl Operands {
    /// In place of a slot, for the operand that is the constant.
    const CONSTANT: Slot = Slot::MAX;

    pub fn get(&self, index: usize) -> Source {
        match self.slots[index] {
            Self::CONSTANT => Source::Constant(f64::from_ne_bytes(self.constant)),
            slot => Source::Value(slot),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Source> {
        (0..self.len.into()).map(|index| self.get(index))
    }
}

impl FromIterator<Source> for Operands {
    fn from_iter<I: IntoIterator<Item = Source>>(sources: I) -> Self {
        let mut operands = Self::default();
        for source in sources {
            operands.slots[usize::from(operands.len)] = match source {
                Source::Value(slot) => slot,
                Source::Constant(value) => {
                    debug_assert!(!operands.slots.contains(&Self::CONSTANT), "two constants");
                    operands.constant = value.to_ne_bytes();
                    Self::CONSTANT
                }
            };
            operands.len += 1;
        }
        operands
    }
}
