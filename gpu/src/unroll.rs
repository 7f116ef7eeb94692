//! Loops that are unrolled whatever LLVM thinks.

/// Runs `$body` with `$i` as each of `0..$count`, a constant of at most 16.
///
/// LLVM keeps a loop rolled if its body is large or has a warp collective, and any array that such
/// a loop indexes goes to the thread's stack, which is ten times slower than registers.
///
/// `unroll!(on_gpu i < N => ..)` unrolls only on the GPU. It is for large bodies, whose copies would
/// lengthen the host's build. Small ones gain from unrolling on the CPU device too: the maximum of
/// `u8` takes three times as long with ordinary loops.
///
/// Users get [`unroll!`](crate::unroll!), whose 32 copies would slow the build of our own kernels.
macro_rules! short_unroll {
    ($i:ident < $count:expr => $body:expr) => {
        const { assert!($count <= 16) };
        $crate::__unroll_copies!($i, $count, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    };
    (on_gpu $i:ident < $count:expr => $body:expr) => {
        if const { $crate::arch::STACK_IS_SLOW } {
            $crate::unroll::unroll!($i < $count => $body);
        } else {
            #[allow(clippy::needless_range_loop)]
            for $i in 0..$count {
                $body;
            }
        }
    };
}

pub(crate) use short_unroll as unroll;

/// Runs a block with `i` as each of `0..COUNT`, written out in full: `unroll!(i < COUNT => { .. })`.
/// `COUNT` is a constant from 1 to 32.
///
/// The compiler unrolls short loops of fixed length by itself. Use this where a loop stays rolled
/// because its body is large, and it indexes an array that should be in registers. The block may
/// `return`, but not `break` or `continue`. The compiler reads 32 copies of it, so nest sparingly.
///
/// ```
/// use warpwise_gpu::unroll;
///
/// let mut powers = [1.0_f32; 4];
/// unroll!(i < 3 => {
///     powers[i + 1] = 2.0 * powers[i];
/// });
/// assert_eq!(powers, [1.0, 2.0, 4.0, 8.0]);
/// ```
#[macro_export]
macro_rules! unroll {
    ($i:ident < $count:expr => $body:expr) => {{
        const { assert!(matches!($count, 1..=32), "`unroll!` makes 1 to 32 copies") };
        // In a labelled block, a `break` or `continue` with no label is an error. Otherwise it would
        // silently apply to an outer loop.
        #[allow(unused_labels)]
        'copies: {
            $crate::__unroll_copies!($i, $count, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18
                19 20 21 22 23 24 25 26 27 28 29 30 31);
        }
    }};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __unroll_copies {
    ($i:ident, $count:expr, $body:expr, $($index:literal)*) => {$(
        if const { ($index as usize).checked_sub($count).is_none() } {
            // The remainder keeps the unused copies from indexing out of bounds, which is a lint.
            let $i: usize = const { $index % $count };
            $body;
        }
    )*};
}
