//! Loops that are unrolled whatever LLVM thinks.

/// Runs `$body` with `$i` as each of `0..$count`, a constant of at most 16.
///
/// LLVM keeps a loop rolled if its body is large or has a warp collective, and any array that such
/// a loop indexes goes to the thread's stack, which is ten times slower than registers.
///
/// `unroll!(on_gpu i < N => ..)` unrolls only on the GPU. It is for large bodies, whose copies would
/// lengthen the host's build. Small ones gain from unrolling on the CPU device too: the maximum of
/// `u8` takes three times as long with ordinary loops.
macro_rules! unroll {
    ($i:ident < $count:expr => $body:expr) => {
        const { assert!($count <= 16) };
        $crate::unroll::unroll!(@ $i, $count, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    };
    (on_gpu $i:ident < $count:expr => $body:expr) => {
        if const { $crate::arch::stream::STACK_IS_SLOW } {
            $crate::unroll::unroll!($i < $count => $body);
        } else {
            #[allow(clippy::needless_range_loop)]
            for $i in 0..$count {
                $body;
            }
        }
    };
    (@ $i:ident, $count:expr, $body:expr, $($index:literal)*) => {$(
        if const { ($index as usize).checked_sub($count).is_none() } {
            // The remainder keeps the unused copies from indexing out of bounds, which is a lint.
            let $i: usize = const { $index % $count };
            $body;
        }
    )*};
}

pub(crate) use unroll;
