//! On a GPU, several instances of a built-in may run one PTX entry. The CPU runs each instance's own
//! code, so here they are held to the same bits.

use std::collections::{HashMap, HashSet};
use warpwise::gpu::__private::Entry;
use warpwise::gpu::bytemuck::{bytes_of, checked::try_pod_read_unaligned};
use warpwise::gpu::kernels::support::{cast, count};
use warpwise::gpu::{Number, Position, Scalar, bf16, f16};
use warpwise::ops;

/// The bytes that each entry gave for the bytes of its arguments.
#[derive(Default)]
struct Results(HashMap<(&'static str, Vec<u8>), Vec<u8>>);

impl Results {
    fn note<G, K: Entry<G>>(&mut self, _: K, arguments: &[&[u8]], result: impl Scalar) {
        let result = bytes_of(&result);
        let first = self.0.entry((K::SYMBOL, arguments.concat())).or_insert(result.into());
        assert_eq!(first, result, "{} as {}", K::SYMBOL, std::any::type_name::<G>());
    }

    fn entries(&self) -> usize {
        self.0.keys().map(|(symbol, _)| symbol).collect::<HashSet<_>>().len()
    }
}

/// Values with and without their top bit, and with low bytes that are and are not zero.
fn values<T: Scalar>() -> impl Iterator<Item = T> {
    let top = 1_u64 << (8 * size_of::<T>() - 1);
    let patterns = [0, 1, 2, 0x100, 0x4321_0000_8765, top - 1, top, top + 3, u64::MAX];
    let read = |bits: u64| try_pod_read_unaligned(&bits.to_le_bytes()[..size_of::<T>()]).ok();
    patterns.into_iter().filter_map(read)
}

macro_rules! for_numbers {
    ($function:ident$(::<$first:ty>)?($results:expr)) => {
        for_numbers!(@ $function, [$($first,)?], $results, i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64)
    };
    (@ $function:ident, $first:tt, $results:expr, $($t:ty)*) => {
        $(for_numbers!(@one $function, $first, $t, $results);)*
    };
    (@one $function:ident, [$($first:ty,)?], $t:ty, $results:expr) => {
        $function::<$($first,)? $t>($results)
    };
}

#[test]
fn casts_that_share_an_entry_agree() {
    fn one<From: Scalar, To: Scalar>(results: &mut Results) {
        for x in values::<From>() {
            results.note::<(From, To), _>(cast, &[bytes_of(&x)], cast::call::<From, To>(x));
        }
    }
    fn from<From: Scalar>(results: &mut Results) {
        one::<From, bool>(results);
        for_numbers!(one::<From>(results));
    }
    let mut results = Results::default();
    from::<bool>(&mut results);
    for_numbers!(from(&mut results));
    assert_eq!(results.entries(), 110);
}

#[test]
fn operations_that_share_an_entry_agree() {
    fn scalar<T: Scalar>(results: &mut Results) {
        for (a, b) in values::<T>().flat_map(|a| values::<T>().map(move |b| (a, b))) {
            let both = [bytes_of(&a), bytes_of(&b)];
            results.note::<(T,), _>(ops::eq, &both, ops::eq::call(a, b));
            results.note::<(T,), _>(ops::ne, &both, ops::ne::call(a, b));
            results.note::<(T,), _>(ops::select, &both, ops::select::call(false, a, b));
        }
    }
    fn number<T: Number>(results: &mut Results) {
        scalar::<T>(results);
        for (a, b) in values::<T>().flat_map(|a| values::<T>().map(move |b| (a, b))) {
            let both = [bytes_of(&a), bytes_of(&b)];
            results.note::<(T,), _>(ops::add, &both, ops::add::call(a, b));
            results.note::<(T,), _>(ops::sub, &both, ops::sub::call(a, b));
            results.note::<(T,), _>(ops::mul, &both, ops::mul::call(a, b));
            results.note::<(T,), _>(ops::neg, &both, ops::neg::call(a));
        }
        results.note::<(T,), _>(count, &[], count::call::<T>(Position([3]), 5, u64::MAX - 9));
    }
    let mut results = Results::default();
    scalar::<bool>(&mut results);
    for_numbers!(number(&mut results));
    // Four sizes of integer and four floats for each, but `select` goes by size alone.
    assert_eq!(results.entries(), 7 * 8 + 4);
}
