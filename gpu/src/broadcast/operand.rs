//! How each kind of parameter and result is read and written.

use super::Position;
use crate::arch::opaque;
use crate::element::{Element, checked, is_word, revalidated};
use crate::launch::{Item, Pair, Slice};
use crate::packed::Packed;
use crate::shaped::fields::{FieldList, Grouped};
use crate::shaped::fixed::{Fixed, Lengths};
use crate::shaped::tensor::{Strided, Tensor};
use crate::shaped::window::{Window, Windows};
use crate::unroll::unroll;
use crate::walk::AXES;
use core::marker::PhantomData;

/// The most groups that a fused kernel loads at once.
pub const MOST_GROUPS: usize = 4;

/// How a thread reaches the lanes of one operand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub enum Mode {
    /// One access for each.
    #[default]
    Strided,
    /// One aligned access for all.
    Vector,
    /// No access: the operand is a plain scalar.
    Constant,
}

/// One operand's way through a box, in bytes.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Track {
    pub start: isize,
    pub strides: [isize; AXES],
    /// From one lane of a group to the next.
    pub lane: isize,
    /// From a thread's first group of lanes to its second.
    pub group: isize,
    pub mode: Mode,
}

impl Track {
    #[inline(always)]
    fn advance(&self, at: &mut isize, axis: usize, coordinate: u32) {
        *at += self.strides[axis] * coordinate as isize;
    }

    #[inline(always)]
    pub(crate) fn offset(&self, groups: usize, lanes: usize) -> isize {
        groups as isize * self.group + lanes as isize * self.lane
    }

    #[inline(always)]
    fn address<T>(&self, at: isize, group: usize, lane: usize) -> *mut T {
        let address = at + group as isize * self.group + lane as isize * self.lane;
        core::ptr::with_exposed_provenance_mut(address as usize)
    }
}

/// What inputs and outputs have in common: they move together through a box.
pub trait Operands: Copy {
    /// Where a thread is in each operand.
    type Cursor: Copy;
    /// The largest element in bytes, or more than 16 if one cannot be packed.
    const WIDEST: usize;
    /// The number of element operands.
    const COUNT: usize;
    /// Whether one is a `Position`.
    const HAS_POSITION: bool = false;
    /// Whether one is a `Window`.
    const HAS_WINDOW: bool = false;
    /// Whether the function indexes one itself, and it may be large.
    const IS_INDEXED: bool = false;

    fn tracks(&mut self, each: &mut dyn FnMut(&mut Track));
    fn start(&self) -> Self::Cursor;
    fn advance(&self, cursor: &mut Self::Cursor, axis: usize, coordinate: u32);
    fn step(&self, cursor: &mut Self::Cursor, groups: usize, lanes: usize);
}

/// The parameters of a function. The methods need a cursor inside the box that the host planned.
#[allow(clippy::missing_safety_doc)]
pub trait Inputs: Operands {
    type Item<'a>
    where
        Self: 'a;
    type Group: Copy;

    unsafe fn read(&self, cursor: Self::Cursor) -> Self::Item<'_>;
    unsafe fn load(&self, cursor: Self::Cursor, group: usize, lanes: usize) -> Self::Group;
    unsafe fn lane(&self, group: &Self::Group, lane: usize) -> Self::Item<'_>;

    /// As `load`, for the first `groups` of `into`, in a loop over batches. It loads either the operands
    /// that are `moving` from group to group, or the others, which the loop needs only once.
    #[inline(always)]
    unsafe fn load_batch(
        &self,
        cursor: Self::Cursor,
        (lanes, groups): (usize, usize),
        moving: bool,
        into: [&mut Self::Group; MOST_GROUPS],
    ) {
        unroll!(group < MOST_GROUPS => if moving && group < groups {
            // SAFETY: the caller's promise.
            *into[group] = unsafe { self.load(cursor, group, lanes) };
        });
    }
}

/// The results of a function. The methods need a cursor inside the box that the host planned.
#[allow(clippy::missing_safety_doc)]
pub trait Outputs: Operands {
    type Item;
    type Group: Copy + Default;

    unsafe fn write(&self, cursor: Self::Cursor, item: Self::Item);
    fn put(group: &mut Self::Group, lane: usize, item: Self::Item);
    unsafe fn store(&self, cursor: Self::Cursor, group: usize, lanes: usize, items: Self::Group);
}

/// An element parameter: an array or a plain scalar.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Source<T> {
    pub track: Track,
    pub constant: T,
}

/// An array of results.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Sink<T> {
    pub track: Track,
    pub element: PhantomData<T>,
}

/// The methods of an operand that has one track.
macro_rules! one_track {
    () => {
        type Cursor = isize;
        const COUNT: usize = 1;

        fn tracks(&mut self, each: &mut dyn FnMut(&mut Track)) {
            each(&mut self.track);
        }
        #[inline(always)]
        fn start(&self) -> isize {
            self.track.start
        }
        #[inline(always)]
        fn advance(&self, cursor: &mut isize, axis: usize, coordinate: u32) {
            self.track.advance(cursor, axis, coordinate);
        }
        #[inline(always)]
        fn step(&self, cursor: &mut isize, groups: usize, lanes: usize) {
            *cursor += self.track.offset(groups, lanes);
        }
    };
}

impl<T: Element> Operands for Source<T> {
    const WIDEST: usize = if is_word::<T>() { size_of::<T>() } else { usize::MAX };
    one_track!();
}

impl<T: Element> Operands for Sink<T> {
    const WIDEST: usize = Source::<T>::WIDEST;
    one_track!();
}

impl<T: Element, const A: usize, const B: usize, const C: usize> Operands for Windows<T, A, B, C> {
    const WIDEST: usize = 0;
    const HAS_WINDOW: bool = true;
    one_track!();
}

impl<T: Element, const A: usize, const B: usize, const C: usize> Inputs for Windows<T, A, B, C> {
    type Item<'a> = Window<T, A, B, C>;
    type Group = isize;

    #[inline(always)]
    unsafe fn read(&self, cursor: isize) -> Self::Item<'_> {
        // SAFETY: the cursor is at a window's first element, and the function only borrows it.
        unsafe { self.at(cursor) }
    }
    #[inline(always)]
    unsafe fn load(&self, cursor: isize, group: usize, _: usize) -> isize {
        cursor + group as isize * self.track.group
    }
    #[inline(always)]
    unsafe fn lane(&self, group: &isize, lane: usize) -> Self::Item<'_> {
        // SAFETY: each lane is at a window's first element, and the function only borrows it.
        unsafe { self.at(group + lane as isize * self.track.lane) }
    }
}

impl<T: Element> Inputs for Source<T> {
    type Item<'a> = T;
    type Group = Packed;

    #[inline(always)]
    unsafe fn read(&self, cursor: isize) -> T {
        match self.track.mode {
            Mode::Constant => revalidated(&self.constant),
            // SAFETY: the cursor is at an element of the array.
            _ => checked(unsafe { self.track.address::<T::Bits>(cursor, 0, 0).read() }),
        }
    }

    #[inline(always)]
    unsafe fn load(&self, cursor: isize, group: usize, lanes: usize) -> Packed {
        let mut packed = Packed::default();
        match self.track.mode {
            Mode::Vector => {
                let address = self.track.address(cursor, group, 0);
                // SAFETY: the plan says that the lanes are adjacent and aligned.
                packed = unsafe { Packed::load(address, lanes * size_of::<T>()) };
            }
            Mode::Strided => (0..lanes).for_each(|lane| {
                // SAFETY: each lane is an element of the array.
                let bits = unsafe { self.track.address::<T::Bits>(cursor, group, lane).read() };
                packed.put(lane, checked::<T>(bits));
            }),
            Mode::Constant => {
                (0..lanes).for_each(|lane| packed.put(lane, revalidated(&self.constant)))
            }
        }
        packed
    }

    #[inline(always)]
    unsafe fn lane(&self, group: &Packed, lane: usize) -> T {
        group.get(lane)
    }

    /// One branch serves the whole batch. `opaque` keeps LLVM from giving each load its own registers.
    #[inline(always)]
    #[allow(unused_assignments, reason = "the last unrolled step still advances")]
    unsafe fn load_batch(
        &self,
        mut cursor: isize,
        (lanes, groups): (usize, usize),
        moving: bool,
        into: [&mut Packed; MOST_GROUPS],
    ) {
        let next = |at: isize, stride: isize| opaque((at + stride) as i64) as isize;
        let track = &self.track;
        if moving != (track.group != 0) {
            return;
        }
        // SAFETY: each lane of each group is an element of the array, and the plan says whether the
        // lanes are adjacent and aligned.
        unsafe {
            if !moving {
                let (value, mut packed) = (self.read(cursor), Packed::default());
                (0..lanes).for_each(|lane| packed.put(lane, value));
                unroll!(group < MOST_GROUPS => *into[group] = packed);
            } else if track.mode == Mode::Vector {
                unroll!(group < MOST_GROUPS => if group < groups {
                    *into[group] = Packed::load(track.address(cursor, 0, 0), lanes * size_of::<T>());
                    cursor = next(cursor, track.group);
                });
            } else {
                unroll!(group < MOST_GROUPS => if group < groups {
                    let (mut at, mut packed) = (cursor, Packed::default());
                    for lane in 0..lanes {
                        packed.put(lane, checked::<T>(track.address::<T::Bits>(at, 0, 0).read()));
                        at = next(at, track.lane);
                    }
                    (*into[group], cursor) = (packed, next(cursor, track.group));
                });
            }
        }
    }
}

impl<T: Element> Outputs for Sink<T> {
    type Item = T;
    type Group = Packed;

    #[inline(always)]
    unsafe fn write(&self, cursor: isize, item: T) {
        // SAFETY: the cursor is at an element that only this thread touches.
        unsafe { self.track.address::<T>(cursor, 0, 0).write(item) }
    }

    #[inline(always)]
    fn put(group: &mut Packed, lane: usize, item: T) {
        group.put(lane, item);
    }

    #[inline(always)]
    unsafe fn store(&self, cursor: isize, group: usize, lanes: usize, items: Packed) {
        if self.track.mode == Mode::Vector {
            // SAFETY: the lanes are adjacent and aligned, and only this thread touches them.
            unsafe { items.store(self.track.address(cursor, group, 0), lanes * size_of::<T>()) }
        } else {
            for lane in 0..lanes {
                // SAFETY: each lane is an element that only this thread touches.
                unsafe { self.track.address::<T>(cursor, group, lane).write(items.get(lane)) }
            }
        }
    }
}

/// A [`Position`] parameter. Each coordinate is the offset into an array that does not exist.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Coordinates<const N: usize>(pub [Track; N]);

impl<const N: usize> Operands for Coordinates<N> {
    type Cursor = [isize; N];
    const WIDEST: usize = 0;
    const COUNT: usize = 0;
    const HAS_POSITION: bool = true;

    fn tracks(&mut self, each: &mut dyn FnMut(&mut Track)) {
        self.0.iter_mut().for_each(each);
    }
    #[inline(always)]
    fn start(&self) -> [isize; N] {
        core::array::from_fn(|i| self.0[i].start)
    }
    #[inline(always)]
    fn advance(&self, cursor: &mut [isize; N], axis: usize, coordinate: u32) {
        (0..N).for_each(|i| self.0[i].advance(&mut cursor[i], axis, coordinate));
    }
    #[inline(always)]
    fn step(&self, cursor: &mut [isize; N], groups: usize, lanes: usize) {
        (0..N).for_each(|i| cursor[i] += self.0[i].offset(groups, lanes));
    }
}

impl<const N: usize> Inputs for Coordinates<N> {
    type Item<'a> = Position<N>;
    type Group = [isize; N];

    #[inline(always)]
    unsafe fn read(&self, cursor: [isize; N]) -> Position<N> {
        Position(core::array::from_fn(|i| cursor[i] as usize))
    }
    #[inline(always)]
    unsafe fn load(&self, cursor: [isize; N], group: usize, _: usize) -> [isize; N] {
        core::array::from_fn(|i| cursor[i] + group as isize * self.0[i].group)
    }
    #[inline(always)]
    unsafe fn lane(&self, group: &[isize; N], lane: usize) -> Position<N> {
        Position(core::array::from_fn(|i| (group[i] + lane as isize * self.0[i].lane) as usize))
    }
}

/// Operands that are the same for every element.
macro_rules! stationary {
    ($([$($generics:tt)*] $operand:ty, $item:ty, $is_indexed:literal, |$this:pat_param| $get:expr;)*) => {$(
        impl<$($generics)*> Operands for $operand {
            type Cursor = ();
            const WIDEST: usize = 0;
            const COUNT: usize = 0;
            const IS_INDEXED: bool = $is_indexed;

            fn tracks(&mut self, _: &mut dyn FnMut(&mut Track)) {}
            #[inline(always)]
            fn start(&self) {}
            #[inline(always)]
            fn advance(&self, _: &mut (), _: usize, _: u32) {}
            #[inline(always)]
            fn step(&self, _: &mut (), _: usize, _: usize) {}
        }

        impl<$($generics)*> Inputs for $operand {
            type Item<'a> = $item;
            type Group = ();

            #[inline(always)]
            unsafe fn read(&self, _: ()) -> Self::Item<'_> {
                let $this = self;
                $get
            }
            #[inline(always)]
            unsafe fn load(&self, _: (), _: usize, _: usize) {}
            #[inline(always)]
            unsafe fn lane(&self, _: &(), _: usize) -> Self::Item<'_> {
                let $this = self;
                $get
            }
        }
    )*};
}

stationary! {
    [] (), (), false, |_| {};
    // SAFETY: the host bound the slice for this launch.
    [X: Item + 'static] Slice<X>, &'a [X], true, |slice| unsafe { slice.get() };
    // SAFETY: the host bound the array for this launch.
    [X: Item + 'static, L: Lengths] Fixed<X, L>, &'a L::Of<X>, false, |array| unsafe { array.get() };
    // SAFETY: the host bound the tensor for this launch.
    [X: Item + 'static, const N: usize] Strided<X, N>, &'a Tensor<X, N>, true, |it| unsafe { it.get() };
    // SAFETY: the host bound the fields for this launch.
    [S: FieldList] Grouped<S>, S::Lent<'a>, true, |fields| unsafe { fields.get() };
}

impl Outputs for () {
    type Item = ();
    type Group = ();

    #[inline(always)]
    unsafe fn write(&self, _: (), _: ()) {}
    #[inline(always)]
    fn put(_: &mut (), _: usize, _: ()) {}
    #[inline(always)]
    unsafe fn store(&self, _: (), _: usize, _: usize, _: ()) {}
}

impl<A: Operands, B: Operands> Operands for Pair<A, B> {
    type Cursor = (A::Cursor, B::Cursor);
    const WIDEST: usize = if A::WIDEST > B::WIDEST { A::WIDEST } else { B::WIDEST };
    const COUNT: usize = A::COUNT + B::COUNT;
    const HAS_POSITION: bool = A::HAS_POSITION || B::HAS_POSITION;
    const HAS_WINDOW: bool = A::HAS_WINDOW || B::HAS_WINDOW;
    const IS_INDEXED: bool = A::IS_INDEXED || B::IS_INDEXED;

    fn tracks(&mut self, each: &mut dyn FnMut(&mut Track)) {
        self.0.tracks(each);
        self.1.tracks(each);
    }
    #[inline(always)]
    fn start(&self) -> Self::Cursor {
        (self.0.start(), self.1.start())
    }
    #[inline(always)]
    fn advance(&self, cursor: &mut Self::Cursor, axis: usize, coordinate: u32) {
        self.0.advance(&mut cursor.0, axis, coordinate);
        self.1.advance(&mut cursor.1, axis, coordinate);
    }
    #[inline(always)]
    fn step(&self, cursor: &mut Self::Cursor, groups: usize, lanes: usize) {
        self.0.step(&mut cursor.0, groups, lanes);
        self.1.step(&mut cursor.1, groups, lanes);
    }
}

impl<A: Inputs, B: Inputs> Inputs for Pair<A, B> {
    type Item<'a>
        = (A::Item<'a>, B::Item<'a>)
    where
        Self: 'a;
    type Group = (A::Group, B::Group);

    #[inline(always)]
    unsafe fn read(&self, cursor: Self::Cursor) -> Self::Item<'_> {
        // SAFETY: the caller's promise holds for both.
        unsafe { (self.0.read(cursor.0), self.1.read(cursor.1)) }
    }
    #[inline(always)]
    unsafe fn load(&self, cursor: Self::Cursor, group: usize, lanes: usize) -> Self::Group {
        // SAFETY: the caller's promise holds for both.
        unsafe { (self.0.load(cursor.0, group, lanes), self.1.load(cursor.1, group, lanes)) }
    }
    #[inline(always)]
    unsafe fn lane(&self, group: &Self::Group, lane: usize) -> Self::Item<'_> {
        // SAFETY: the caller's promise holds for both.
        unsafe { (self.0.lane(&group.0, lane), self.1.lane(&group.1, lane)) }
    }
    #[inline(always)]
    unsafe fn load_batch(
        &self,
        cursor: Self::Cursor,
        batch: (usize, usize),
        moving: bool,
        [a, b, c, d]: [&mut Self::Group; MOST_GROUPS],
    ) {
        // SAFETY: the caller's promise holds for both.
        unsafe {
            self.0.load_batch(cursor.0, batch, moving, [&mut a.0, &mut b.0, &mut c.0, &mut d.0]);
            self.1.load_batch(cursor.1, batch, moving, [&mut a.1, &mut b.1, &mut c.1, &mut d.1]);
        }
    }
}

impl<A: Outputs, B: Outputs> Outputs for Pair<A, B> {
    type Item = (A::Item, B::Item);
    type Group = (A::Group, B::Group);

    #[inline(always)]
    unsafe fn write(&self, cursor: Self::Cursor, item: Self::Item) {
        // SAFETY: the caller's promise holds for both.
        unsafe {
            self.0.write(cursor.0, item.0);
            self.1.write(cursor.1, item.1);
        }
    }
    #[inline(always)]
    fn put(group: &mut Self::Group, lane: usize, item: Self::Item) {
        A::put(&mut group.0, lane, item.0);
        B::put(&mut group.1, lane, item.1);
    }
    #[inline(always)]
    unsafe fn store(&self, cursor: Self::Cursor, group: usize, lanes: usize, items: Self::Group) {
        // SAFETY: the caller's promise holds for both.
        unsafe {
            self.0.store(cursor.0, group, lanes, items.0);
            self.1.store(cursor.1, group, lanes, items.1);
        }
    }
}
