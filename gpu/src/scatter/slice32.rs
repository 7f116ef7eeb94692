//! A slice of under 2³² items, whose bounds checks take one instruction.

use core::marker::PhantomData;

pub struct Slice32<'a, T> {
    start: *const T,
    len: u32,
    items: PhantomData<&'a [T]>,
}

impl<'a, T> Slice32<'a, T> {
    #[inline(always)]
    pub fn new(items: &'a [T], start: usize, len: u32) -> Self {
        let fits = start <= items.len() && len as usize <= items.len() - start;
        assert!(fits, "a scatter's plan exceeds its memory");
        Self { start: items.as_ptr().wrapping_add(start), len, items: PhantomData }
    }

    #[inline(always)]
    pub fn len(&self) -> u32 {
        self.len
    }

    #[inline(always)]
    pub fn get(&self, i: u32) -> Option<&'a T> {
        // SAFETY: `new` checked that there are `len` items.
        (i < self.len).then(|| unsafe { &*self.start.add(i as usize) })
    }

    #[inline(always)]
    pub fn at(&self, i: u32) -> &'a T {
        let Some(item) = self.get(i) else { panic!("a scatter's slot is out of bounds") };
        item
    }
}
