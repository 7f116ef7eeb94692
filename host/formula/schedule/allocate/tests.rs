use super::{Program, allocate};
use crate::formula::schedule::{Source, Step, schedule};
use crate::formula::text::parse;
use std::sync::Arc;

fn program(text: &str, slots: usize, piece: usize) -> Program {
    let graph = Arc::new(parse(text, None).unwrap());
    allocate(&schedule(&graph, &Vec::from_iter(graph.result().nodes())), slots, piece)
}

/// The result with every input at `x`. Slots are wiped between pieces.
fn run(program: &Program, x: f64) -> f64 {
    let (mut rows, mut result) = (vec![f64::NAN; program.rows], f64::NAN);
    for piece in &program.pieces {
        let mut slots = vec![f64::NAN; program.slots];
        for step in piece {
            let read = |source| match source {
                Source::Value(slot) => slots[usize::from(slot)],
                Source::Constant(value) => value,
            };
            match step {
                Step::Load { to, .. } => slots[usize::from(*to)] = x,
                Step::Store { from, .. } => result = slots[usize::from(*from)],
                Step::Spill { row, from } => rows[*row as usize] = slots[usize::from(*from)],
                Step::Restore { row, to } => slots[usize::from(*to)] = rows[*row as usize],
                Step::Apply { op, operands, to } => {
                    let values = [0, 1, 2].map(|at| operands.iter().nth(at).map_or(0.0, read));
                    slots[usize::from(*to)] = op.fold(values);
                }
            }
        }
    }
    result
}

#[test]
fn a_sum_nested_either_way_needs_three_slots() {
    let terms: Vec<_> = (1..=500).map(|k| format!("sin({k}*x)")).collect();
    for text in [terms.join(" + "), terms.join(" + (") + &")".repeat(499)] {
        let program = program(&text, 64, usize::MAX);
        assert_eq!((program.slots, program.rows), (3, 0));
    }
}

#[test]
fn a_repeated_subexpression_is_worked_out_once() {
    let steps = program("sin(x*y) + sin(y*x) * sin(x*y)", 8, usize::MAX).pieces.concat();
    assert_eq!(steps.iter().filter(|step| matches!(step, Step::Apply { .. })).count(), 4);
}

#[test]
fn spilling_and_splitting_keep_the_result() {
    let sum = (1..=40).map(|k| format!("cos({k}*x)")).collect::<Vec<_>>().join(" + ");
    let again = (1..=40).map(|k| format!("where(s > {k}, y, s*cos({k}*x))")).collect::<Vec<_>>();
    let text = format!("s = {sum}\n{}", again.join(" - "));
    let roomy = program(&text, 64, usize::MAX);
    assert_eq!(roomy.rows, 0);
    for (slots, piece) in [(3, usize::MAX), (3, 1), (5, 7), (64, 50)] {
        let tight = program(&text, slots, piece);
        assert!(tight.slots <= slots && (1..=44).contains(&tight.rows), "{} rows", tight.rows);
        assert_eq!(run(&tight, 0.04), run(&roomy, 0.04));
    }
}
