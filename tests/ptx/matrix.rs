//! The instruction, scope and ordering of every atomic operation.

use std::collections::{BTreeSet, HashMap};
use std::process::Command;

fn path(sm: u32) -> String {
    format!("{}/test-matrix.sm_{sm}.ptx", env!("OUT_DIR"))
}

/// The body of each function and entry.
fn bodies(ptx: &str) -> HashMap<&str, &str> {
    let named = |text| {
        let (head, body) = str::split_once(text, "\n{\n")?;
        let head = &head[head.rfind(".func").max(head.rfind(".entry"))?..];
        let name = head.split([' ', '(', '\n']).find(|word| word.starts_with(['_', 't']))?;
        Some((name, body))
    };
    ptx.split("\n}\n").filter_map(named).collect()
}

/// The instructions that have an ordering.
fn atomics(body: &str) -> BTreeSet<String> {
    let ordered = |word: &&str| {
        ["relaxed", "acquire", "release", "acq_rel", "fence"].iter().any(|o| word.contains(o))
    };
    body.split([' ', '\t', '\n', ';']).filter(ordered).map(String::from).collect()
}

struct Case<'a> {
    sm: u32,
    ty: &'a str,
    /// As in `gpu.global`.
    place: String,
    order: &'a str,
}

impl Case<'_> {
    fn bits(&self) -> u32 {
        let digits = self.ty.trim_start_matches(char::is_alphabetic);
        digits.parse().unwrap_or(if self.ty == "bool" { 8 } else { 64 })
    }

    /// The end of the native instruction, if there is one.
    fn native(&self, op: &str) -> Option<String> {
        let (bits, kind) = (self.bits(), &self.ty[..1]);
        let integer = matches!(kind, "i" | "u") && bits >= 32;
        Some(match op {
            "add" | "sub" if integer => format!("add.u{bits}"),
            "add" | "sub" if self.ty == "f16" || (self.ty == "bf16" && self.sm >= 90) => {
                format!("add.noftz.{}", self.ty)
            }
            "add" | "sub" if kind == "f" => format!("add.{}", self.ty),
            "min" | "max" | "minimum" | "maximum" if integer => {
                format!("{}.{}{bits}", &op[..3], kind.replace('i', "s"))
            }
            "and" | "or" | "xor" => format!("{op}.b{}", bits.max(32)),
            "inc" | "dec" if bits == 32 => format!("{op}.u32"),
            "swap" if bits >= 32 => format!("exch.b{bits}"),
            "cas" if bits >= 16 => format!("cas.b{bits}"),
            _ => return None,
        })
    }

    fn expected(&self, op: &str, fetch: bool) -> BTreeSet<String> {
        let (place, bits) = (&self.place, self.bits());
        let order = match (self.order, op) {
            ("SeqCst", "store") => "relaxed".into(),
            ("SeqCst", _) => "acquire".into(),
            ("AcqRel", _) => "acq_rel".into(),
            (order, _) => order.to_lowercase(),
        };
        let (width, word) =
            (if bits == 8 { "u8".into() } else { format!("b{bits}") }, bits.max(32));
        let reduces = !fetch && matches!(self.order, "Relaxed" | "Release");
        let mut all = match (op, self.native(op)) {
            ("load", _) => vec![format!("ld.{order}.{place}.{width}")],
            ("store", _) => vec![format!("st.{order}.{place}.{width}")],
            (_, Some(native)) if reduces => vec![format!("red.{order}.{place}.{native}")],
            (_, Some(native)) => vec![format!("atom.{order}.{place}.{native}")],
            _ => vec![
                format!("ld.relaxed.{place}.b{word}"),
                format!("atom.{order}.{place}.cas.b{word}"),
            ],
        };
        // The top cell of a word has a native addition.
        if matches!(op, "add" | "sub") && bits < 32 && self.ty.starts_with(['i', 'u']) {
            all.push(format!("{}.{order}.{place}.add.u32", if reduces { "red" } else { "atom" }));
        }
        if self.order == "SeqCst" {
            all.push(format!("fence.sc.{}", &place[..3]));
        }
        all.into_iter().collect()
    }
}

fn operations(family: &str) -> Vec<(&'static str, bool)> {
    let both =
        |names: &'static str| names.split(' ').flat_map(|op| [(op, false), (op, true)]).collect();
    match family {
        "arithmetic" => both("add sub mul min max minimum maximum"),
        "bitwise" => both("and or xor"),
        "counting" => both("inc dec"),
        "exchange" => vec![("swap", true), ("cas", true), ("update", true)],
        "load" => vec![("load", true)],
        _ => vec![("store", false)],
    }
}

fn qualifier(scope: &str) -> &'static str {
    match scope {
        "Block" => "cta",
        "Device" => "gpu",
        _ => "sys",
    }
}

#[test]
fn every_operation_has_its_instruction_scope_and_ordering() {
    for sm in [70, 90] {
        let (ptx, mut entries) = (std::fs::read_to_string(path(sm)).unwrap(), 0);
        let bodies = bodies(&ptx);
        for (name, body) in &bodies {
            let ["test", "matrix", family, ty, scope, order, _] =
                name.split('_').collect::<Vec<_>>()[..]
            else {
                continue;
            };
            entries += 1;
            let calls = body.lines().filter(|line| line.trim_start().starts_with("call"));
            let calls = calls
                .filter_map(|line| line.split([' ', ',', '\t']).find_map(|word| bodies.get(word)));
            let found: Vec<_> = calls.map(|body| atomics(body)).collect();
            if ty == "u128" && sm < 90 {
                assert!(found.iter().flatten().all(|it| !it.contains("b128")), "{name}");
                continue;
            }
            let memories = &["global", "shared"][..if scope == "Block" { 2 } else { 1 }];
            let each = |memory| {
                let case = Case { sm, ty, place: format!("{}.{memory}", qualifier(scope)), order };
                operations(family).into_iter().map(move |(op, fetch)| case.expected(op, fetch))
            };
            assert_eq!(
                found,
                memories.iter().flat_map(each).collect::<Vec<_>>(),
                "{name} on sm_{sm}"
            );
        }
        assert_eq!(entries, 3 * (5 * (13 + 10 + 5 + 15) + 3 * (15 + 15)));
    }
}

#[test]
fn fences_and_runs_have_theirs() {
    let (ptx, mut seen) = (std::fs::read_to_string(path(90)).unwrap(), 0);
    for (name, body) in bodies(&ptx) {
        let wanted = match name.split('_').collect::<Vec<_>>()[..] {
            [_, _, "barrier", scope, "SeqCst", _] => format!("fence.sc.{}", qualifier(scope)),
            [_, _, "barrier", scope, _, _] => format!("fence.acq_rel.{}", qualifier(scope)),
            [_, _, "run", "f32", _] => "red.relaxed.gpu.global.add.v4.f32".into(),
            [_, _, "run", half, _] => format!("red.relaxed.gpu.global.add.noftz.v4.{half}x2"),
            _ => continue,
        };
        assert!(atomics(body).contains(&wanted), "{name} lacks {wanted}");
        seen += 1;
    }
    assert_eq!(seen, 3 * 4 + 3);
}

#[test]
fn an_old_card_is_told_why_it_has_no_128_bit_atomics() {
    let message =
        "128-bit atomics need".bytes().map(|byte| byte.to_string()).collect::<Vec<_>>().join(", ");
    assert!(std::fs::read_to_string(path(70)).unwrap().contains(&message));
    assert!(!std::fs::read_to_string(path(90)).unwrap().contains(&message));
}

#[test]
fn ptxas_assembles_the_matrix() {
    let toolkit = std::env::var("CUDA_PATH").unwrap_or("/usr/local/cuda".into());
    let in_toolkit = format!("{toolkit}/bin/ptxas");
    let ptxas = if std::path::Path::new(&in_toolkit).is_file() { &in_toolkit } else { "ptxas" };
    // Current toolkits start at sm_75, but hold PTX to the target that it names.
    for (sm, chip) in [(70, "-arch=sm_75"), (90, "-arch=sm_90")] {
        let output =
            Command::new(ptxas).args([chip, "-O0", "-o", "/dev/null", &path(sm)]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}
