//! Loops that are unrolled whatever LLVM thinks.

/// Runs `$body` with `$i` as each of `0..$count`, a constant of at most 16.
///
/// LLVM keeps a loop rolled if its body is large or has a warp collective, and any array that such
/// a loop indexes goes to the thread's stack, which is ten times slower than registers.
macro_rules! unroll {
    ($i:ident < $count:expr => $body:expr) => {
        const { assert!($count <= 16) };
        $crate::unroll::unroll!(@ $i, $count, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    };
    (@ $i:ident, $count:expr, $body:expr, $($index:literal)*) => {$(
        if const { ($index as usize).checked_sub($count).is_none() } {
            let $i: usize = const { $index % $count };
            $body;
        }
    )*};
}

pub(crate) use unroll;
