//! The emitted PTX, as far as it can be judged without a GPU.

use super::emit::{Target, piece};
use crate::formula::schedule::{Source, Step};
use std::io::Write;
use std::process::{Command, Stdio};
use warpwise_gpu::kernels::formula::{Op, binding};

/// A piece with every operation and every kind of step and binding.
fn everything(sm: u32, double: bool, counts: bool) -> String {
    let kinds =
        [binding::NUMBER, binding::DENSE, binding::STRIDED, binding::DENSE].map(|kind| kind as u8);
    let mut steps: Vec<_> = (0..3).map(|to| Step::Load { binding: to.into(), to }).collect();
    for &op in Op::ALL {
        let operands = (0..op.arity() as u8).map(Source::Value).collect();
        steps.push(Step::Apply { op, operands, to: 0 });
    }
    let operands = [Source::Constant(1.5), Source::Value(0)].into_iter().collect();
    steps.extend([
        Step::Apply { op: Op::Div, operands, to: 0 },
        Step::Spill { row: 1, from: 0 },
        Step::Restore { row: 0, to: 1 },
        Step::Store { binding: 3, from: 1 },
    ]);
    piece(&Target { sm, double, rank: 3, kinds: kinds.into(), counts }, 3, &steps)
}

const TARGETS: [(u32, bool); 4] = [(90, false), (90, true), (70, false), (70, true)];

#[test]
fn no_arithmetic_is_left_for_the_driver_to_fuse() {
    for (sm, double) in TARGETS {
        let ptx = everything(sm, double, false);
        for loose in ["add.f32", "sub.f32", "mul.f32", "add.f64", "sub.f64", "mul.f64", ".shared"] {
            assert!(!ptx.contains(loose), "`{loose}` is in the code for sm_{sm}");
        }
    }
}

#[test]
fn small_angles_take_no_branch() {
    for op in [Op::Sin, Op::Cos] {
        let routine = super::routine::routine(op, false, 90);
        assert!(!routine.body.contains("st.local"), "the slow path is in line: {}", routine.body);
    }
}

#[test]
fn the_assembler_accepts_every_operation() {
    for (sm, double) in TARGETS {
        // The two ways to end differ in no operation, so they take turns.
        let counts = (sm == 90) != double;
        let in_toolkit = std::env::var("CUDA_PATH").map(|root| format!("{root}/bin/ptxas"));
        let in_toolkit = in_toolkit.ok().filter(|path| std::path::Path::new(path).is_file());
        let mut ptxas = Command::new(in_toolkit.as_deref().unwrap_or("ptxas"));
        ptxas.args(["-arch=sm_90", "-o", "/dev/null", "-"]).stdin(Stdio::piped());
        let mut child = ptxas.spawn().expect("this test needs `ptxas`");
        child.stdin.take().unwrap().write_all(everything(sm, double, counts).as_bytes()).unwrap();
        assert!(child.wait().unwrap().success(), "sm_{sm}, double: {double}");
    }
}
