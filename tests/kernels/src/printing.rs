//! Kernels that print.

use warpwise_gpu::prelude::*;
use warpwise_gpu::print::{dbg, println};

/// Calls `$print` with many formats, so that the tests can give it `std`'s macro too.
#[macro_export]
macro_rules! each_format {
    ($print:ident, $int:ident, $float:ident) => {
        let (text, list) = ("naïve \"text\"", [$float, 1e-9, f64::NAN]);
        $print!("");
        $print!("{{}} {} {1} {0} {name}, {text}!", $int, $float, name = $int as u8);
        $print!("{0:5}|{0:<5}|{0:^6}|{0:*>7}|{0:+}|{0:05}|{0:?}|{0:e}|{0:é^9}", $int);
        $print!("{0:x} {0:#X} {0:#014b} {0:o} {0:x?} {1:+#x} {2:x}", $int, $int as u64, $int as i8);
        $print!("{0} {0:?} {0:.2} {0:+010.3} {0:e} {0:>12.2E} {0:x?} {1:?}", $float, $float as f32);
        $print!("{:+} {:05} {:?} {}", f32::NAN, f32::NEG_INFINITY, 1e21 * $float, -0.0 * $float);
        $print!("{text:?} {text:>15} {text:.3} {:6}|{:?} {:3}|", $int < 0, '\n', 'ß',);
        $print!("{list:?} {:6.1?} {:?} {:?}", &list[..2], [[$int; 2]; 2], &&[""; 0]);
        $print!("{} {} {} {}", u64::MAX, i64::MIN, usize::MAX, f16::from_bits(0x3e00));
    };
}

#[kernel]
pub fn formats(int: i32, float: f64) {
    each_format!(println, int, float);
}

/// Each thread prints `lines` lines, and then the `culprit` fails.
#[kernel]
pub fn counts_aloud(thread: Thread, lines: u32, culprit: usize) {
    for line in 0..lines {
        println!("thread {} says {line}", thread.index());
    }
    thread.block().sync();
    assert!(thread.index() != culprit, "the culprit gives up");
}

#[inline(never)]
fn traced(x: u32) -> u32 {
    dbg!(x + 1) // <- dbg
}

#[broadcast(reduce = [warpwise_gpu::reduce::Sum])]
pub fn doubles_aloud(x: u32) -> u32 {
    println!("doubling {x}");
    2 * traced(x)
}
