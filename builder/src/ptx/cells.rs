//! Making accesses to cells plain, wherever a race could still do no harm.
//!
//! The device crate reads and writes cells with relaxed instructions, which `ptxas` leaves as they
//! are. It merges and widens plain ones, which PTX calls *weak*. But it may also repeat a weak load,
//! and in a race the repeats can differ: an index could be checked with one value and used with
//! another. So a load becomes weak only if its value is mere data: all that is computed from it ends
//! in other cells, and decides no address and no branch.
//!
//! The stores become weak if all the kernel's loads did. Otherwise a thread may be waiting for one.

use super::statement::{Effect, Statement, statements};
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

const RELAXED: &str = ".relaxed.cta";

/// `function` with weak accesses where they are sound. `is_alone` says that it is a kernel, and that
/// no function that it calls uses a cell.
pub fn weaken(function: &str, is_alone: bool) -> String {
    let statements = statements(function);
    let decisive = decisive_registers(&statements);
    let is_data = |load: &Statement| !load.writes.iter().any(|it| decisive.contains(it));
    let mut loads = statements.iter().filter(|it| it.effect == Effect::CellLoad);
    let has_weak_stores = is_alone && loads.all(is_data);
    let text = statements.iter().map(|statement| match statement.effect {
        Effect::CellLoad if is_data(statement) => statement.text.replacen(RELAXED, "", 1).into(),
        Effect::CellStore if has_weak_stores => statement.text.replacen(RELAXED, "", 1).into(),
        _ => Cow::from(statement.text),
    });
    text.collect()
}

/// The registers that may reach anything but the value of a cell.
fn decisive_registers<'a>(statements: &[Statement<'a>]) -> HashSet<&'a str> {
    let mut sources: HashMap<&str, Vec<&str>> = HashMap::new();
    let mut pending = Vec::new();
    for Statement { effect, reads, writes, .. } in statements {
        match effect {
            Effect::Pure => {
                writes.iter().for_each(|it| sources.entry(it).or_default().extend(reads))
            }
            // Its first register is the address.
            Effect::CellStore => pending.extend(reads.first()),
            _ => pending.extend(reads),
        }
    }
    let mut decisive = HashSet::new();
    while let Some(register) = pending.pop() {
        if decisive.insert(register) {
            pending.extend(sources.get(register).into_iter().flatten());
        }
    }
    decisive
}

#[cfg(test)]
mod tests {
    use super::weaken;

    /// Whether the load of `%r1` and the store of `%r2` stay relaxed, with `between` in between.
    fn relaxed(between: &str, is_alone: bool) -> [bool; 2] {
        let asm = |text| format!("// begin inline asm\n{text} // cell\n// end inline asm\n");
        let load = asm("ld.relaxed.cta.shared.b32 %r1, [%r9];");
        let store = asm("st.relaxed.cta.global.b32 [%rd9], %r2;");
        let function = format!("{load}{between}\n{store}");
        ["ld.relaxed", "st.relaxed"].map(|it| weaken(&function, is_alone).contains(it))
    }

    #[test]
    fn data_is_weak() {
        let select = "setp.gt.s32 %p1, %r1, 0;\nselp.b32 %r2, %r1, 0, %p1;";
        assert_eq!(relaxed("fma.rn.f32 %r2, %r1, %r1, %r2;", true), [false; 2]);
        assert_eq!(relaxed(select, true), [false; 2]);
        assert_eq!(relaxed(select, false), [false, true]);
    }

    #[test]
    fn a_value_that_decides_anything_stays_relaxed() {
        for between in [
            "mul.wide.u32 %rd9, %r1, 4;",
            "add.s32 %r3, %r1, 1;\ncvt.u64.u32 %rd1, %r3;\nld.b32 %r2, [%rd1];",
            "setp.eq.b32 %p1, %r1, 0;\n@%p1 bra $L1;",
            "st.local.b32 [%rd3], %r1;",
            "st.param.b32 [func_retval0], %r1;",
            "mov.b32 %r2, %r1;\n// begin inline asm\n// %r2\n// end inline asm",
            // In a loop, a use may come before the statement that feeds it.
            "mov.b32 %r9, %r4;\nmov.b32 %r4, %r1;",
        ] {
            assert_eq!(relaxed(between, true), [true; 2], "{between}");
        }
    }
}
