//! The panic handler. It copies the message's text and plain numbers without calling `core::fmt`.

use super::report::{self, Message};
use crate::fault::tag;
use core::fmt::{Arguments, Display};
use core::panic::PanicInfo;

#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    let message = report::claim(info.location().map_or(crate::arch::site(), |site| {
        // SAFETY: the compiler makes every location a static.
        unsafe { &*(&raw const *site).cast() }
    }));
    match info.message().as_str() {
        Some(text) => message.text(text),
        // SAFETY: the builder sets the flag only where `core`'s source shows that layout.
        None if cfg!(warpwise_fmt_template) => unsafe {
            let arguments: &Arguments = core::mem::transmute_copy(&info.message());
            let [template, values]: [*const u8; 2] = core::mem::transmute_copy(arguments);
            render(message, template, values.cast())
        },
        None => message.text("panicked with a formatted message"),
    }
    .exit()
}

/// A value to format, and the function that would.
#[repr(C)]
struct Argument {
    value: *const u8,
    formatter: *const (),
}

/// # Safety
/// The two come from one `Arguments`, in the layout that `core::fmt` documents for Rust 1.95.
#[inline(always)]
unsafe fn render(mut message: Message, mut at: *const u8, values: *const Argument) -> Message {
    let mut next = 0;
    // SAFETY: this follows the template's encoding, which ends in a zero.
    unsafe {
        let short = |at: *const u8| usize::from(*at) | usize::from(*at.add(1)) << 8;
        loop {
            let head = usize::from(*at);
            at = at.add(1);
            let len = match head {
                0 => return message,
                1..0x80 => head,
                0x80 => {
                    at = at.add(2);
                    short(at.sub(2))
                }
                _ => {
                    // A placeholder. Its low bits say which of flags, width, precision and
                    // index follow.
                    at = at.add((head & 1) * 4 + (head & 2) + (head & 4) / 2);
                    if head & 8 != 0 {
                        next = short(at);
                        at = at.add(2);
                    }
                    message = value(message, &*values.add(next));
                    next += 1;
                    continue;
                }
            };
            message = message.bytes(core::slice::from_raw_parts(at, len));
            at = at.add(len);
        }
    }
}

/// # Safety
/// `argument` is a placeholder's, so its formatter tells the type of its value.
#[inline(always)]
#[allow(clippy::unnecessary_cast)]
unsafe fn value(message: Message, argument: &Argument) -> Message {
    let (mut kind, mut bits) = (0, 0);
    macro_rules! numbers {
        ($($tag:ident: $($t:ty),* => $bits:expr;)*) => {$($(
            if argument.formatter == <$t as Display>::fmt as *const () {
                // SAFETY: the formatter is this type's.
                (kind, bits) = (tag::$tag, $bits(unsafe { *argument.value.cast::<$t>() }));
            }
        )*)*};
    }
    numbers! {
        UNSIGNED: u8, u16, u32, u64, usize => |value| value as u64;
        SIGNED: i8, i16, i32, i64, isize => |value| value as u64;
        F32: f32 => |value: f32| value.to_bits().into();
        F64: f64 => f64::to_bits;
    }
    if kind != 0 {
        message.number(kind, bits)
    } else if argument.formatter == <&str as Display>::fmt as *const () {
        // SAFETY: the formatter is this type's.
        message.text(unsafe { *argument.value.cast::<&str>() })
    } else {
        message.text("{?}")
    }
}
