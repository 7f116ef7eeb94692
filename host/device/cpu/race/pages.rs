//! A sparse array that a launch's OS threads share, and one thread's way to find its pages.

use super::memo::Memo;
use crate::device::lock;
use hashbrown::HashMap;
use std::sync::Mutex;

/// A page is made when it is first asked for.
pub struct Pages<P>(Mutex<HashMap<usize, Box<P>>>);

impl<P> Default for Pages<P> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<P: Default + Sync> Pages<P> {
    fn get(&self, key: usize) -> &P {
        let page: *const P = &raw const **lock(&self.0).entry(key).or_default();
        // SAFETY: a page is boxed, and is neither removed nor lent mutably until `self` is dropped.
        // It is `Sync`, so other threads may have it too.
        unsafe { &*page }
    }
}

/// It takes the lock once for each page.
pub struct PageFinder<'a, P> {
    pages: &'a Pages<P>,
    found: Memo<&'a P>,
}

impl<'a, P: Default + Sync> PageFinder<'a, P> {
    pub fn new(pages: &'a Pages<P>) -> Self {
        Self { pages, found: Memo::new() }
    }

    #[inline(always)]
    pub fn get(&mut self, key: usize) -> &'a P {
        match self.found.peek(key) {
            Some(page) => page,
            None => self.found.get(key, || self.pages.get(key)),
        }
    }
}
