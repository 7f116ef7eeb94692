//! The code after register allocation. The tape encoder and the PTX emitter both start from it.

use warpwise_gpu::kernels::formula::Op;

/// A register of the formula. It is shared memory on the tape, and real registers in compiled code.
pub type Slot = u8;

/// Bindings number the inputs and then the outputs. Rows are those of the scratch buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Load { binding: u32, to: Slot },
    Store { binding: u32, from: Slot },
    Spill { row: u32, from: Slot },
    Restore { row: u32, to: Slot },
    Apply { op: Op, operands: Operands, to: Slot },
}

// Steps must stay small, because a text can have one for each of its bytes.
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
    /// An `f64`, stored as bytes to avoid alignment padding.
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
    #[inline]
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
