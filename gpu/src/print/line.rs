//! Encoding a line. The host formats its values, as it does a panic's.

use crate::arch;
use crate::fault::tag;
use half::{bf16, f16};

/// A line being written. It counts the bytes that it has no room for, so with none it measures.
pub struct Line {
    start: *mut u8,
    room: usize,
    len: usize,
    /// Whether the format is in base 2, 8 or 16, which shows the bits of a negative number.
    shows_bits: bool,
}

impl Line {
    /// Calls `write` to measure the line, and again if the buffer has room for it.
    #[inline(always)]
    pub fn print(to_stderr: bool, write: impl Fn(&mut Self)) {
        let write_at = |start, room| {
            let mut line = Self { start, room, len: 0, shows_bits: false };
            write(&mut line);
            line.tagged(tag::END, to_stderr.into());
            line.len
        };
        let len = write_at(core::ptr::null_mut(), 0);
        arch::print(len, |start| _ = write_at(start, len));
    }

    #[inline(always)]
    fn bytes(&mut self, bytes: &[u8]) {
        if bytes.len() <= self.room.saturating_sub(self.len) {
            for (i, byte) in bytes.iter().enumerate() {
                // SAFETY: `print` has `room` bytes at `start` to itself. Volatile keeps the loop small.
                unsafe { self.start.add(self.len + i).write_volatile(*byte) };
            }
        }
        self.len += bytes.len();
    }

    #[inline(never)]
    pub fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    #[inline(never)]
    fn tagged(&mut self, tag: u8, number: u64) {
        self.bytes(&[tag]);
        self.bytes(&number.to_le_bytes());
    }

    /// Sets the format of the values that follow.
    pub fn spec(&mut self, spec: &str) {
        let ([kind @ .., b'?'] | kind) = spec.as_bytes();
        self.shows_bits = matches!(kind, [.., b'b' | b'o' | b'x' | b'X']);
        self.tagged(tag::SPEC, spec.len() as u64);
        self.text(spec);
    }
}

#[diagnostic::on_unimplemented(
    message = "a kernel cannot print `{Self}`",
    note = "print numbers, `bool`, `char`, strings, and arrays and slices of those"
)]
pub trait Printable {
    fn add_to(&self, line: &mut Line);
}

macro_rules! printable {
    ($($($t:ty),* => |$this:ident, $line:ident| $body:expr;)*) => {$($(
        impl Printable for $t {
            #[inline]
            #[allow(clippy::unnecessary_cast)]
            fn add_to(&self, $line: &mut Line) {
                let $this = self;
                $body
            }
        }
    )*)*};
}

printable! {
    u8, u16, u32, u64, usize => |it, line| line.tagged(tag::UNSIGNED, *it as u64);
    i8, i16, i32, i64, isize => |it, line| match line.shows_bits {
        true => it.cast_unsigned().add_to(line),
        false => line.tagged(tag::SIGNED, *it as u64),
    };
    f16 => |it, line| arch::f16_to_f32(*it).add_to(line);
    bf16 => |it, line| arch::bf16_to_f32(*it).add_to(line);
    f32 => |it, line| line.tagged(tag::F32, it.to_bits().into());
    f64 => |it, line| line.tagged(tag::F64, it.to_bits());
    bool => |it, line| line.tagged(tag::BOOL, *it as u64);
    char => |it, line| line.tagged(tag::CHAR, *it as u64);
    str => |it, line| {
        line.tagged(tag::TEXT, it.len() as u64);
        line.text(it);
    };
}

impl<T: Printable + ?Sized> Printable for &T {
    fn add_to(&self, line: &mut Line) {
        T::add_to(self, line);
    }
}

impl<T: Printable + ?Sized> Printable for &mut T {
    fn add_to(&self, line: &mut Line) {
        T::add_to(self, line);
    }
}

impl<T: Printable> Printable for [T] {
    fn add_to(&self, line: &mut Line) {
        line.text("[");
        for (i, item) in self.iter().enumerate() {
            line.text(if i == 0 { "" } else { ", " });
            item.add_to(line);
        }
        line.text("]");
    }
}

impl<T: Printable, const N: usize> Printable for [T; N] {
    fn add_to(&self, line: &mut Line) {
        self.as_slice().add_to(line);
    }
}
