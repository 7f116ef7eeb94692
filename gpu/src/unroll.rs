//! Loops that a GPU always unrolls.

/// Runs `$body` with `$i` as each of `0..$count`, a constant of at most 16.
///
/// LLVM keeps a loop rolled if its body is large or has a warp collective. On a GPU, any array that
/// such a loop indexes goes to the thread's stack, which is ten times slower than registers. So
/// there this writes out each iteration. On the CPU it is an ordinary loop.
macro_rules! unroll {
    ($i:ident < $count:expr => $body:expr) => {
        const { assert!($count <= 16) };
        if const { $crate::arch::stream::FORCE_UNROLL } {
            $crate::unroll::unroll!(@ $i, $count, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        } else {
            #[allow(clippy::needless_range_loop)]
            for $i in 0..$count {
                $body;
            }
        }
    };
    (@ $i:ident, $count:expr, $body:expr, $($index:literal)*) => {$(
        if const { ($index as usize).checked_sub($count).is_none() } {
            // The remainder keeps the lint for constant indices quiet in the unused copies.
            let $i: usize = const { $index % $count };
            $body;
        }
    )*};
}

pub(crate) use unroll;
