//! An operation's code, lifted from the PTX of the device crate's `routine` kernel.
//!
//! That kernel reads its operands from shared memory and writes its result there. Here those
//! accesses become moves from the registers `%a0..` and to `%z0..`, and the rest stays as it is.

use crate::device::{library, lock};
use crate::formula::tuning::compiled::LONGEST_IN_LINE;
use crate::{Error, Result};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use warpwise_gpu::kernels::formula::{LANES, Op};

pub struct Routine {
    /// The module's version, target and address size.
    pub header: String,
    /// The functions and tables that the body needs.
    pub items: Vec<String>,
    /// Declarations and instructions, with a `ret;` wherever the result is complete.
    pub body: String,
    pub in_line: bool,
}

pub fn routine(op: Op, double: bool, sm: u32) -> Result<Arc<Routine>> {
    static LIFTED: Mutex<BTreeMap<(Op, bool, u32), Arc<Routine>>> = Mutex::new(BTreeMap::new());
    let mut lifted = lock(&LIFTED);
    if let Some(routine) = lifted.get(&(op, double, sm)) {
        return Ok(routine.clone());
    }
    let symbol = op.symbol(double);
    let routine = library::ptx(symbol, sm).and_then(|ptx| lift(&ptx, symbol, op, double));
    let routine = routine.ok_or_else(|| {
        Error::Invalid(format!(
            "this build cannot compile formulas, as `{symbol}` holds more than arithmetic \
             (checked mode does that): choose `Compilation::Background` or `Off`"
        ))
    })?;
    Ok(lifted.entry((op, double, sm)).or_insert(Arc::new(routine)).clone())
}

fn lift(ptx: &str, symbol: &str, op: Op, double: bool) -> Option<Routine> {
    let (mut header, mut items, mut entry) = (String::new(), Vec::new(), None);
    let (mut item, mut depth) = (String::new(), 0);
    for line in ptx.lines().map(|line| line.split("//").next().unwrap_or_default().trim()) {
        if [".version", ".target", ".address_size"].iter().any(|name| line.starts_with(name)) {
            header.extend([line, "\n"]);
        } else if !line.is_empty() {
            item.extend([line, "\n"]);
            depth = depth + line.matches('{').count() - line.matches('}').count();
            if depth == 0 && line.ends_with([';', '}']) {
                match std::mem::take(&mut item) {
                    text if text.starts_with(".visible .entry") => entry = Some(text),
                    text if text.starts_with(".shared") || text.starts_with(".extern .shared") => {}
                    text => items.push(text),
                }
            }
        }
    }
    let entry = entry?;
    let inside = entry.split_once("\n{\n")?.1.strip_suffix("}\n")?;

    let (mut body, mut reads, mut writes) = (String::new(), 0, 0);
    let bits = if double { 64 } else { 32 };
    for line in inside.lines() {
        let operands = line.split_once(' ').map_or("", |(_, operands)| operands);
        if [symbol, "warpwise_shared", "warpwise_report"].iter().any(|name| line.contains(name)) {
            continue;
        } else if line.starts_with("ld.relaxed.cta.shared") {
            body += &format!("mov.b{bits} {}, %a{reads};\n", operands.rsplit_once(", [")?.0);
            reads += 1;
        } else if line.starts_with("st.relaxed.cta.shared") {
            body += &format!("mov.b{bits} %z{writes}, {}\n", operands.split_once("], ")?.1);
            writes += 1;
        } else if line.contains(".shared") || line.contains("barrier") {
            return None;
        } else {
            body.extend([line, "\n"]);
        }
    }
    let work = body.lines().filter(|line| !line.starts_with(['.']) && !line.starts_with("mov"));
    // The driver turns a division or a root into branches. Many of those take it 3 times as long.
    let is_straight = !["bra", "call", "div.", "sqrt."].iter().any(|word| body.contains(word));
    let in_line = is_straight && work.count() <= LONGEST_IN_LINE;
    let is_whole = reads == LANES * op.arity() && writes == LANES;
    is_whole.then_some(Routine { header, items, body, in_line })
}
