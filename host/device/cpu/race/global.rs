//! The shadow of global memory, which all the blocks of a launch share.
//!
//! It has a word for each cell, in pages that are made when a cell is first touched. Most cells need to
//! remember just one event, which is then that word. Any other word is the number of a [`History`].

use super::event::{Event, FULL_SCOPE, PLAIN_WRITE, WRITES};
use super::history::{Compare, Entry, History};
use super::sequences::Sequence;
use crate::device::lock;
use hashbrown::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

const PAGE_BITS: usize = 8;
const PAGE_CELLS: usize = 1 << PAGE_BITS;

#[derive(Default)]
pub struct GlobalShadow(Mutex<HashMap<usize, Box<Page>>>);

pub struct Page {
    /// 0 for an untouched cell, an [`Event`], or an index in `histories` plus one. An event's time is not 0.
    words: [AtomicU64; PAGE_CELLS],
    histories: Mutex<Vec<History>>,
    /// One for each cell, once an atomic in this page has passed on a release.
    pub sequences: OnceLock<Box<[LockedSequence]>>,
}

pub type LockedSequence = Mutex<Option<Box<Sequence>>>;

/// The key of a cell's page, and its index there. Cells of different alignments have different pages.
#[inline(always)]
pub fn place(address: usize, align_bits: u32) -> (usize, usize) {
    let number = address >> align_bits;
    (number >> PAGE_BITS << 3 | align_bits as usize, number & (PAGE_CELLS - 1))
}

impl GlobalShadow {
    pub fn page(&self, key: usize) -> &Page {
        let new = || {
            let words = [const { AtomicU64::new(0) }; PAGE_CELLS];
            Box::new(Page { words, histories: Mutex::default(), sequences: OnceLock::new() })
        };
        let page: *const Page = &raw const **lock(&self.0).entry(key).or_insert_with(new);
        // SAFETY: a page is boxed, and is neither removed nor lent mutably until the shadow is dropped.
        unsafe { &*page }
    }
}

impl Page {
    pub fn start_sequences(&self) -> &[LockedSequence] {
        self.sequences.get_or_init(|| (0..PAGE_CELLS).map(|_| Mutex::default()).collect())
    }

    /// As [`History::add`]. It may compare an event twice.
    #[inline(always)]
    pub fn add(&self, index: usize, entry: &Entry, block: &mut impl Compare) {
        let (word, event) = (&self.words[index], entry.event);
        let mut earlier = Event(word.load(Relaxed));
        loop {
            if earlier.0 != 0 {
                if earlier.time() == 0 {
                    return self.add_to_history(word, entry, block);
                }
                let is_own = earlier.has_thread_and_time_of(event);
                // Unless checks are strict, one atomic access stands for all those of full scope. Then a
                // busy counter takes no lock.
                let is_spare = !entry.is_needed && earlier.is(FULL_SCOPE) && event.is(FULL_SCOPE);
                if is_own && earlier.is(PLAIN_WRITE | event.kind())
                    || is_spare && (earlier.is(WRITES) || !event.is(WRITES))
                {
                    return;
                }
                if !event.is(PLAIN_WRITE) && !is_spare && earlier.time() >= entry.settled {
                    return self.add_to_history(word, entry, block);
                }
                if !is_own {
                    block.compare(entry, earlier);
                }
            }
            match word.compare_exchange(earlier.0, event.0, Relaxed, Relaxed) {
                Ok(_) => return,
                Err(now) => earlier = Event(now),
            }
        }
    }

    /// If the word is still an event, that starts the history.
    #[inline(never)]
    fn add_to_history(&self, word: &AtomicU64, entry: &Entry, block: &mut impl Compare) {
        let histories: &mut Vec<_> = &mut lock(&self.histories);
        let mut number = word.load(Relaxed);
        if Event(number).time() != 0 {
            number = histories.len() as u64 + 1;
            let first = Event(word.swap(number, Relaxed));
            histories.push(History::of(first, block.made(first).then_some(entry.block)));
        }
        histories.as_mut_slice()[number as usize - 1].add(entry, block);
    }
}
