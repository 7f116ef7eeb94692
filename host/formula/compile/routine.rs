//! An operation's code, which the builder lifts from the device crate's `routine` kernel.
//!
//! It takes its operands from the registers `%a0..`, and leaves its results in `%z0..`.

use crate::device::library::BuiltIn;
use crate::device::lock;
use crate::formula::tuning::compiled::LONGEST_IN_LINE;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use warpwise_gpu::kernels::formula::Op;

pub struct Routine {
    /// The module's version, target and address size.
    pub header: String,
    /// The functions and tables that the body needs.
    pub items: Vec<String>,
    /// Declarations and instructions, with a `ret;` wherever the result is complete.
    pub body: String,
    pub in_line: bool,
}

/// For each operation, in `f32` and in `f64`.
static STORED: [[BuiltIn; 2]; Op::ALL.len()] = {
    let mut all = [[BuiltIn::named(""); 2]; Op::ALL.len()];
    let mut index = 0;
    while index < all.len() {
        let op = Op::ALL[index];
        all[op as usize] = [BuiltIn::named(op.symbol(false)), BuiltIn::named(op.symbol(true))];
        index += 1;
    }
    all
};

pub fn routine(op: Op, double: bool, sm: u32) -> Arc<Routine> {
    static LOADED: Mutex<BTreeMap<(Op, bool, u32), Arc<Routine>>> = Mutex::new(BTreeMap::new());
    let load = || {
        let stored = STORED[op as usize][usize::from(double)].for_sm(sm);
        let [dependencies, body] =
            stored.expect("a GPU opens only if it has the built-ins").parts();
        let mut items = dependencies.split_inclusive("\n\n").map(String::from);
        let header = items.next().unwrap_or_default();
        Arc::new(Routine { header, items: items.collect(), in_line: suits_inlining(&body), body })
    };
    lock(&LOADED).entry((op, double, sm)).or_insert_with(load).clone()
}

/// Whether the code is short and has no branch.
fn suits_inlining(body: &str) -> bool {
    // The driver turns a division or a root into branches. Many of those take it 3 times as long.
    let is_straight = !["bra", "call", "div.", "sqrt."].iter().any(|word| body.contains(word));
    let is_work = |line: &&str| !line.starts_with('.') && !line.starts_with("mov");
    is_straight && body.lines().map(str::trim_start).filter(is_work).count() <= LONGEST_IN_LINE
}

/// A float as PTX writes it, in `f64` if `double` and otherwise in `f32`.
pub fn literal(value: f64, double: bool) -> String {
    if double {
        format!("0d{:016X}", value.to_bits())
    } else {
        format!("0f{:08X}", (value as f32).to_bits())
    }
}
