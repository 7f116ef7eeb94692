//! How the ranks of a group keep in step, so that one's failure is an error on all.
//!
//! Before any data moves, the ranks reduce a header of a fixed size. It says whether one has failed or is
//! leaving, and whether all are making the same call. So no rank waits for data that another will not send.

use crate::{Error, Result};
use std::cell::OnceCell;
use std::fmt::Display;
use std::hash::{DefaultHasher, Hash, Hasher};

/// The most of an error's text that reaches the other ranks.
const REASON_BYTES: usize = 1024;

/// The largest word that may be compared. Some MPI libraries compare unsigned words as signed.
const LARGEST: u64 = u64::MAX >> 1;

/// How to merge two words.
#[derive(Clone, Copy, Debug)]
pub enum Combine {
    /// The wrapping sum.
    Sum,
    /// The larger. Both are below 2⁶³.
    Max,
}

impl Combine {
    /// Merges each of `words` into the total at its position.
    pub fn fold(self, totals: &mut [u64], words: impl IntoIterator<Item = u64>) {
        for (total, word) in totals.iter_mut().zip(words) {
            *total = match self {
                Self::Sum => total.wrapping_add(word),
                Self::Max => word.max(*total),
            };
        }
    }
}

/// The processes of a group. `warpwise-mpi` implements it.
pub trait Ranks {
    /// This process's number.
    fn rank(&self) -> usize;

    /// Merges the words of all ranks, and gives each the result. All pass the same length.
    fn all_reduce(&self, words: &mut [u64], combine: Combine);
}

/// A group of one process.
pub struct Alone;

impl Ranks for Alone {
    fn rank(&self) -> usize {
        0
    }

    fn all_reduce(&self, _: &mut [u64], _: Combine) {}
}

/// This process's link to the other ranks.
pub struct Link {
    ranks: Box<dyn Ranks>,
    /// Set once a rank has left. Nothing is exchanged after that.
    closed: OnceCell<Error>,
}

impl Link {
    pub fn new(ranks: impl Ranks + 'static) -> Self {
        Self { ranks: Box::new(ranks), closed: OnceCell::new() }
    }

    /// Gives `local` back if it is `Ok` on every rank, and every rank describes its `call` alike.
    pub fn agree<T, E: Display + From<Error>>(
        &self,
        local: Result<T, E>,
        call: impl FnOnce(&T) -> String,
    ) -> Result<T, E> {
        if let Some(error) = self.closed.get() {
            return local.and(Err(error.clone().into()));
        }
        let state = local.as_ref().map(call).map_err(E::to_string);
        let others = self.exchange_header(state.as_deref().map_err(String::as_str), false);
        local.and_then(|value| Ok(others.map(|()| value)?))
    }

    /// The merged words of all ranks, unless one has failed. An earlier [`agree`](Self::agree) has made
    /// sure that they have the same length.
    pub fn reduce(&self, local: Result<Vec<u64>>, combine: Combine) -> Result<Vec<u64>> {
        let mut words = self.agree(local, |words| format!("merging {} words", words.len()))?;
        self.ranks.all_reduce(&mut words, combine);
        Ok(words)
    }

    /// `state` is this rank's call, or the text of its error.
    fn exchange_header(&self, state: Result<&str, &str>, is_leaving: bool) -> Result<()> {
        let (call, failure) = (digest(state.ok()), LARGEST - self.ranks.rank() as u64);
        let mut header =
            [is_leaving.into(), if state.is_err() { failure } else { 0 }, call, LARGEST - call];
        self.ranks.all_reduce(&mut header, Combine::Max);
        let [has_left, first_failure, highest_call, lowest_call] = header;
        if first_failure != 0 {
            let rank = (LARGEST - first_failure) as usize;
            let reason = self.broadcast(state.err().filter(|_| first_failure == failure));
            let error = Error::Rank { rank, reason };
            if has_left != 0 {
                _ = self.closed.set(error.clone());
            }
            return Err(error);
        }
        if highest_call != LARGEST - lowest_call {
            let own = state.unwrap_or_default();
            return Err(Error::Invalid(format!(
                "every rank must make the same call, but not all of them are {own}, as rank {} is",
                self.ranks.rank()
            )));
        }
        Ok(())
    }

    /// The text that exactly one rank gives.
    fn broadcast(&self, text: Option<&str>) -> String {
        let text = text.unwrap_or_default();
        let text = &text[..text.floor_char_boundary(REASON_BYTES)];
        let mut words = [0_u64; REASON_BYTES / 8];
        bytemuck::cast_slice_mut(&mut words)[..text.len()].copy_from_slice(text.as_bytes());
        self.ranks.all_reduce(&mut words, Combine::Sum);
        String::from_utf8_lossy(bytemuck::cast_slice(&words)).trim_end_matches('\0').into()
    }
}

/// A rank that returns early, or panics, meets the others here in place of their next call.
impl Drop for Link {
    fn drop(&mut self) {
        if self.closed.get().is_none() {
            _ = self.exchange_header(Err("it has left the group"), true);
        }
    }
}

/// A hash of 63 bits that is the same in every process of one program.
pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish() & LARGEST
}
