//! Matching a function's first parameters with its results, for an update in place.

use crate::Element;
use std::marker::PhantomData;
use warpwise_gpu::__private::{Named, Pair, Sink, Source, Track};

/// A list of parameters that starts with an element of each type in the list `Sinks`.
#[diagnostic::on_unimplemented(
    message = "this function cannot update arrays in place",
    note = "its first parameters must have the types that it returns, in the same order"
)]
pub trait StartsWith<Sinks> {
    /// The other parameters.
    type Rest;

    /// The whole list, given the rest. The launch fills in the first parameters' tracks.
    fn prepend(rest: Self::Rest) -> Self;
}

impl<Names, List> StartsWith<()> for Named<Names, List> {
    type Rest = Self;

    fn prepend(rest: Self) -> Self {
        rest
    }
}

impl<Name, Names, T: Element, List, Sinks> StartsWith<Pair<Sink<T>, Sinks>>
    for Named<(Name, Names), Pair<Source<T>, List>>
where
    Named<Names, List>: StartsWith<Sinks>,
{
    type Rest = <Named<Names, List> as StartsWith<Sinks>>::Rest;

    fn prepend(rest: Self::Rest) -> Self {
        let first = Source { track: Track::default(), constant: T::zeroed() };
        Named(Pair(first, Named::<Names, List>::prepend(rest).0), PhantomData)
    }
}
