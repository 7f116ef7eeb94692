//! The types that can live in device memory, and their bits.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};
use core::mem::transmute_copy;

/// A value that arrays, cells and shuffles can hold: any number, `bool`, or [`bytemuck::Pod`] type.
///
/// ```
/// use warpwise_gpu::bytemuck::{Pod, Zeroable};
///
/// #[derive(Clone, Copy, Pod, Zeroable)]
/// #[bytemuck(crate = "warpwise_gpu::bytemuck")]
/// #[repr(C)]
/// struct Complex {
///     re: f32,
///     im: f32,
/// }
///
/// let roots = warpwise::Device::cpu().full(Complex { re: 0.0, im: 1.0 }, [3])?;
/// assert_eq!(roots.to_vec()?[2].im, 1.0);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub trait Element: NoUninit + CheckedBitPattern + Zeroable + Send + Sync {}

impl<T: NoUninit + CheckedBitPattern + Zeroable + Send + Sync> Element for T {}

/// Reads `bits` as a `T`, or gives zero if they are no `T` (a `bool` from unwritten memory).
/// The test costs nothing for `Pod` types.
#[inline(always)]
pub fn checked<T: Element>(bits: T::Bits) -> T {
    if T::is_valid_bit_pattern(&bits) {
        // SAFETY: `Bits` has the layout of `T`, and the pattern is valid.
        unsafe { transmute_copy(&bits) }
    } else {
        T::zeroed()
    }
}

/// A value that the host passed, or zero if it is no `T` here: a `cfg` can give an enum more
/// variants on the host.
#[inline(always)]
pub(crate) fn revalidated<T: Element>(value: &T) -> T {
    // SAFETY: `Bits` has the layout of `T` and accepts any pattern.
    checked(unsafe { transmute_copy(value) })
}

/// Whether `T` is as large as one of the machine's words: 1, 2, 4, 8 or 16 bytes.
pub(crate) const fn is_word<T>() -> bool {
    size_of::<T>().is_power_of_two() && size_of::<T>() <= 16
}

/// Evaluates `$body` with `$w` as the unsigned integer of `$bytes` bytes, a power of two. Above 16
/// it is `u128`. If `$bytes` is a `const` block, only that arm is compiled. A list after `in`
/// leaves out the sizes that cannot occur; its last word serves for any other size.
#[doc(hidden)]
#[macro_export]
macro_rules! __with_word {
    ($bytes:expr, $w:ident => $body:expr) => {
        $crate::__with_word!($bytes, $w in [1: u8, 2: u16, 4: u32, 8: u64, _: u128] => $body)
    };
    ($bytes:expr, $w:ident in [$($size:tt: $word:ty),*] => $body:expr) => {
        match $bytes {
            $($size => {
                type $w = $word;
                $body
            })*
        }
    };
}

/// The bits of a word-sized value, zero-extended. The compiler drops the unused part.
#[inline(always)]
pub(crate) fn to_bits<T: Element>(value: T) -> u128 {
    // SAFETY: each arm reads exactly the value's bytes, and `NoUninit` rules out padding.
    unsafe {
        match const { size_of::<T>() } {
            1 => transmute_copy::<T, u8>(&value).into(),
            2 => transmute_copy::<T, u16>(&value).into(),
            4 => transmute_copy::<T, u32>(&value).into(),
            8 => transmute_copy::<T, u64>(&value).into(),
            16 => transmute_copy(&value),
            _ => unreachable!(),
        }
    }
}

/// The word-sized value in the low bytes of `bits`.
#[inline(always)]
pub(crate) fn from_bits<T: Element>(bits: u128) -> T {
    // SAFETY: each arm supplies exactly the value's bytes, and `Bits` accepts any pattern.
    checked(unsafe {
        match const { size_of::<T>() } {
            1 => transmute_copy(&(bits as u8)),
            2 => transmute_copy(&(bits as u16)),
            4 => transmute_copy(&(bits as u32)),
            8 => transmute_copy(&(bits as u64)),
            16 => transmute_copy(&bits),
            _ => unreachable!(),
        }
    })
}

/// In an unoptimised build, this is many times faster than `read_unaligned` and `write_unaligned`.
#[repr(C, packed)]
struct Unaligned<W>(W);

/// Passes each `W` of `value` through `f`, with its byte offset. `W` must divide `T`.
#[inline(always)]
pub(crate) fn map_pieces<T: Element, W: bytemuck::Pod>(
    value: T,
    mut f: impl FnMut(usize, W) -> W,
) -> T {
    // SAFETY: `Bits` has the layout of `T` and accepts any pattern.
    let mut bits: T::Bits = unsafe { transmute_copy(&value) };
    let pieces = (&raw mut bits).cast::<Unaligned<W>>();
    for i in 0..size_of::<T>() / size_of::<W>() {
        // SAFETY: the piece lies inside `bits`, which has no padding.
        unsafe {
            let piece = pieces.add(i);
            (*piece).0 = f(i * size_of::<W>(), (*piece).0);
        }
    }
    checked(bits)
}

/// Passes `value` through `f` in as few 32-bit words as cover it evenly.
#[inline(always)]
pub(crate) fn map_words<T: Element>(value: T, mut f: impl FnMut(u32) -> u32) -> T {
    match const { size_of::<T>() % 4 } {
        0 => map_pieces(value, |_, word: u32| f(word)),
        2 => map_pieces(value, |_, half: u16| f(half.into()) as u16),
        _ => map_pieces(value, |_, byte: u8| f(byte.into()) as u8),
    }
}
