//! Structs of parameters: what `#[derive(Fields)]` implements.

/// A struct whose fields are passed as parameters are. `Self` has the lifetime `'static`.
pub trait FieldList: 'static {
    /// The arguments for its fields.
    type List: Copy;
    /// The same struct with the lifetime `'a`.
    type Lent<'a>;
    const NAMES: &'static [&'static str];

    /// # Safety
    /// The host bound `list` for the running launch.
    unsafe fn lend(list: &Self::List) -> Self::Lent<'_>;
}

/// The argument for a `&S`.
#[repr(transparent)]
pub struct Grouped<S: FieldList>(pub S::List);

impl<S: FieldList> Clone for Grouped<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: FieldList> Copy for Grouped<S> {}

impl<S: FieldList> Grouped<S> {
    /// # Safety
    /// The host bound this argument for the running launch.
    #[inline(always)]
    pub unsafe fn get(&self) -> S::Lent<'_> {
        // SAFETY: the caller's promise.
        unsafe { S::lend(&self.0) }
    }
}
