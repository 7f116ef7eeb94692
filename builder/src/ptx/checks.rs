//! Ordering bounds checks and loads, so that the loads' latencies overlap.
//!
//! A kernel that fills a tile repeats three steps: check, load, store to shared memory. A check is a
//! branch, which neither LLVM nor `ptxas` moves a store past. So each store waits for its load before
//! the next load can start. Here the checks of such a *run* go first, and the accesses follow in their
//! own order, with no branch between them.
//!
//! A *check* is a branch to code that only panics. The checks keep their order, so a thread fails
//! with the same message. All that it then skips is loads, and weak stores to shared memory. `cells`
//! makes those weak only where no address or branch can depend on them, and the launch has failed, so
//! nothing shows the difference.
//!
//! A run ends at a check of a loaded index, as in `values[k] * x[columns[k]]`. `ptxas` would move the
//! run's other loads down past that check, to start only when the index has arrived. They are made
//! relaxed, which keeps them in place.

use super::panics::Panics;
use super::statement::{Effect, Statement, statements};
use std::collections::{HashMap, HashSet};

/// `function` with its checks moved. `only_panics` is as for [`Panics`].
pub fn hoist(function: &str, only_panics: &dyn Fn(&str) -> bool) -> String {
    let statements = statements(function);
    let mut flow = Flow::new(&statements, only_panics);
    let (mut text, mut start) = (String::with_capacity(function.len()), 0);
    while start < statements.len() {
        let Run { hoisted, pinned, end } = flow.run(start);
        let others = (start..end).filter(|index| hoisted.binary_search(index).is_err());
        for index in hoisted.iter().copied().chain(others) {
            match pinned.contains(&index) {
                true => text += &statements[index].text.replacen("ld.", "ld.relaxed.cta.", 1),
                false => text += statements[index].text,
            }
        }
        start = end;
    }
    text
}

type Registers<'a> = HashSet<&'a str>;

/// Statements are named by their index.
struct Run {
    /// The checks and what they need, in order.
    hoisted: Vec<usize>,
    /// The loads to keep in place.
    pinned: HashSet<usize>,
    end: usize,
}

/// The statements of a run that must wait until after its checks.
#[derive(Default)]
struct Delayed<'a> {
    reads: Registers<'a>,
    writes: Registers<'a>,
}

impl<'a> Delayed<'a> {
    fn must_precede(&self, later: &Statement) -> bool {
        later.reads.iter().any(|it| self.writes.contains(it))
            || later.writes.iter().any(|it| self.writes.contains(it) || self.reads.contains(it))
    }

    fn add(&mut self, statement: &Statement<'a>) {
        self.reads.extend(&statement.reads);
        self.writes.extend(&statement.writes);
    }
}

/// The control flow of one function.
struct Flow<'a> {
    statements: &'a [Statement<'a>],
    panics: Panics<'a>,
    /// How often each label is named in a statement other than its own.
    mentions: HashMap<&'a str, usize>,
}

impl<'a> Flow<'a> {
    fn new(statements: &'a [Statement<'a>], only_panics: &'a dyn Fn(&str) -> bool) -> Self {
        let mut mentions = HashMap::new();
        for statement in statements.iter().filter(|it| !matches!(it.effect, Effect::Label(_))) {
            // A branch names one label, and a jump table many.
            let words = statement.text.split([' ', '\t', '\n', ',', ';']);
            for label in words.filter(|word| word.starts_with("$L")) {
                *mentions.entry(label).or_default() += 1;
            }
        }
        Self { statements, panics: Panics::new(statements, only_panics), mentions }
    }

    /// The run that begins at `start`.
    fn run(&mut self, start: usize) -> Run {
        let (mut hoisted, mut up_to_last_check) = (Vec::new(), 0);
        let (mut delayed, mut pinned, mut index) = (Delayed::default(), HashSet::new(), start);
        while let Some(statement) = self.statements.get(index) {
            let mut len = 1;
            match statement.effect {
                Effect::Pure if !delayed.must_precede(statement) => hoisted.push(index),
                Effect::Pure | Effect::PlainLoad | Effect::CellLoad => delayed.add(statement),
                Effect::CellStore if statement.text.contains("st.shared.") => {
                    delayed.add(statement)
                }
                _ => {
                    // Anything else but a check ends the run.
                    let Some((check_len, panic)) = self.check(index) else { break };
                    // So does a check of a loaded value, and one whose message has such a value.
                    if delayed.must_precede(statement) {
                        pinned = self.loads_beside(start, index);
                        break;
                    }
                    if panic.iter().any(|it| it.reads.iter().any(|it| delayed.writes.contains(it)))
                    {
                        break;
                    }
                    len = check_len;
                    hoisted.extend(index..index + len);
                    up_to_last_check = hoisted.len();
                }
            }
            index += len;
        }
        // What follows the last check has no reason to move.
        hoisted.truncate(up_to_last_check);
        Run { hoisted, pinned, end: index.max(start + 1) }
    }

    /// If a check starts at `index`: its number of statements, and those of its panic.
    fn check(&mut self, index: usize) -> Option<(usize, &[&'a Statement<'a>])> {
        let effect = |offset: usize| self.statements.get(index + offset).map(|it| it.effect);
        let Effect::Branch { target, is_conditional: true } = effect(0)? else { return None };
        // LLVM also writes a check as a branch over an unconditional branch to the panic.
        let (len, panic) = match (effect(1), effect(2)) {
            (
                Some(Effect::Branch { target: panic, is_conditional: false }),
                Some(Effect::Label(next)),
            ) if next == target && self.mentions.get(next) == Some(&1) => (3, panic),
            _ => (1, target),
        };
        Some((len, self.panics.at(panic)?))
    }

    /// The loads of global memory from `start` on that the check at `check` does not need.
    fn loads_beside(&self, start: usize, check: usize) -> HashSet<usize> {
        let mut needed: Registers = self.statements[check].reads.iter().copied().collect();
        let mut loads = HashSet::new();
        for index in (start..check).rev() {
            let Statement { text, effect, reads, writes } = &self.statements[index];
            if writes.iter().any(|it| needed.contains(it)) {
                needed.extend(reads);
            } else if *effect == Effect::PlainLoad
                && text.contains("ld.global.")
                && !text.contains(".nc.")
            {
                loads.insert(index);
            }
        }
        loads
    }
}

#[cfg(test)]
mod tests {
    use super::hoist;

    const LOAD: &str = "ld.b32 %r1, [%rd1];";
    const STORE: &str = "st.shared.b32 [%r9], %r1; // cell";
    const COMPARE: &str = "setp.ge.u64 %p1, %rd2, %rd3;";
    const CHECK: &str = "@%p1 bra $Lfail;";

    /// The new order of `lines`, as indices.
    fn order(lines: &[&str]) -> Vec<usize> {
        let call = |label, name| {
            format!(
                "{label}:\n{{ // callseq 0\nst.param.b64 [p], %rd2;\ncall {name}, (p);\n}} // callseq 0\n"
            )
        };
        let function =
            lines.join("\n") + "\nret;\n" + &call("$Lfail", "panic") + &call("$Lwork", "f");
        let result = hoist(&function, &|name| name == "panic");
        assert_eq!(result.len(), function.len());
        result.lines().filter_map(|line| lines.iter().position(|it| *it == line)).collect()
    }

    #[test]
    fn checks_move_ahead_of_shared_stores_and_what_feeds_them() {
        let scale = "mul.rn.f32 %r1, %r1, %r5;";
        assert_eq!(order(&[LOAD, scale, STORE, COMPARE, CHECK]), [3, 4, 0, 1, 2]);
        let over = [LOAD, STORE, COMPARE, "@%p1 bra $Lon;", "bra.uni $Lfail;", "$Lon:"];
        assert_eq!(order(&over), [2, 3, 4, 5, 0, 1]);
    }

    #[test]
    fn a_load_is_kept_ahead_of_a_check_that_waits_for_another() {
        let function = "ld.global.b64 %rd5, [%rd1];\nld.global.b64 %rd2, [%rd4];\n\
            setp.ge.u64 %p1, %rd2, %rd3;\n@%p1 bra $L1;\n$L1:\n{ // callseq 0\ncall f;\n} // callseq 0\n";
        assert_eq!(hoist(function, &|_| true), function.replacen("ld.", "ld.relaxed.cta.", 1));
        assert_eq!(hoist(function, &|_| false), function);
    }

    #[test]
    fn nothing_moves_where_that_would_show() {
        let global = "st.global.b32 [%rd9], %r1; // cell";
        for lines in [
            &[LOAD, global, COMPARE, CHECK][..],
            &[LOAD, "st.relaxed.cta.shared.b32 [%r9], %r1; // cell", COMPARE, CHECK],
            &[LOAD, STORE, "barrier.sync 0;", COMPARE, CHECK],
            &[LOAD, STORE, "$Ljoin:", COMPARE, CHECK],
            &[LOAD, STORE, COMPARE, "@%p1 bra $Lwork;"],
            // The check or its message needs a loaded value.
            &[LOAD, STORE, "setp.eq.b32 %p1, %r1, 0;", CHECK],
            &[LOAD, STORE, "cvt.u64.u32 %rd2, %r1;", CHECK],
            // The check needs a register that the load still has to read.
            &[LOAD, STORE, "mov.b64 %rd1, 0;", "setp.eq.b64 %p1, %rd1, 0;", CHECK],
            // The code after the check is also reached from elsewhere.
            &[STORE, "@%p1 bra $Lon;", "bra.uni $Lfail;", "$Lon:", "@%p2 bra $Lon;"],
        ] {
            assert_eq!(order(lines), Vec::from_iter(0..lines.len()), "{lines:?}");
        }
    }
}
