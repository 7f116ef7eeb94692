//! Poison: the mark on a buffer whose contents come from a failed launch.
//!
//! A failed operation poisons the buffers that it writes. An operation that reads a poisoned
//! buffer is refused or, if it was already queued, poisons its own outputs. Overwriting a whole
//! buffer clears its poison.

use super::sync::lock;
use crate::{Error, Fault, Result};
use std::sync::Mutex;

/// The failure that a buffer's contents come from, if any.
#[derive(Default)]
pub(super) struct Poison(Mutex<Option<Fault>>);

impl Poison {
    pub fn get(&self) -> Option<Fault> {
        lock(&self.0).clone()
    }

    pub fn set(&self, fault: Option<Fault>) {
        *lock(&self.0) = fault;
    }

    /// Fails with [`Error::Poisoned`] if there is a fault.
    pub fn check(&self) -> Result<()> {
        self.get().map_or(Ok(()), |fault| Err(Error::Poisoned(fault)))
    }
}

/// What an operation does to a buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    Read,
    /// May read and write any part of it.
    Modify,
    /// Writes all of it, and reads none.
    Overwrite,
}
