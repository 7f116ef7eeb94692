//! `warpwise eval`.

use crate::support::{read_npy, text, warpwise, write_npy};
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::Output;

/// Holds `x.npy`, a column of `f32`, and `n.npy`, a row of `i32`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        write_npy(&folder.path("x.npy"), &[2, 1], &[1.0_f32, 2.0]);
        write_npy(&folder.path("n.npy"), &[3], &[10, 20, 30]);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `@` stands for the folder. The output is `out.npy`, unless the arguments name one.
    fn eval(&self, arguments: &[&str]) -> Output {
        let folder = format!("{}/", self.0.path().display());
        let output = ["-o", "@out.npy"].iter().filter(|_| !arguments.contains(&"-o"));
        let all = ["eval"].iter().chain(arguments).chain(output);
        let all: Vec<_> = all.map(|argument| argument.replace('@', &folder)).collect();
        warpwise(&all.iter().map(String::as_str).collect::<Vec<_>>())
    }

    #[track_caller]
    fn result<T: npyz::Deserialize>(&self, arguments: &[&str]) -> (Vec<u64>, Vec<T>) {
        let output = self.eval(arguments);
        assert!(output.status.success(), "{}", text(&output.stderr));
        read_npy(&self.path("out.npy"))
    }

    /// Each member of the archive that the command writes, as its name, its shape and its values.
    #[track_caller]
    fn members(&self, arguments: &[&str]) -> Vec<String> {
        let output = self.eval(&[arguments, &["-o", "@out.npz"]].concat());
        assert!(output.status.success(), "{}", text(&output.stderr));
        let mut archive = zip::ZipArchive::new(File::open(self.path("out.npz")).unwrap()).unwrap();
        let count = archive.len();
        let describe = |index| {
            let member = archive.by_index(index).unwrap();
            let name = member.name().unwrap().to_string();
            let array = npyz::NpyFile::new(member).unwrap();
            format!("{name} {:?} {:?}", array.shape().to_vec(), array.into_vec::<f32>().unwrap())
        };
        (0..count).map(describe).collect()
    }

    /// Writes `in.npz`, which is compressed, with `x.npy` as `x` and `k`, and a member that is no array.
    fn write_archive(&self) {
        let mut archive = zip::ZipWriter::new(File::create(self.path("in.npz")).unwrap());
        let x = fs::read(self.path("x.npy")).unwrap();
        for (name, bytes) in [("note.npy", &b"a note"[..]), ("x.npy", &x), ("k.npy", &x)] {
            archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            archive.write_all(bytes).unwrap();
        }
        archive.finish().unwrap();
    }
}

#[test]
fn files_and_numbers_broadcast_in_the_arrays_precision() {
    let folder = Folder::new();
    assert_eq!(
        folder.result(&["-x^2 * k", "x=@x.npy", "k=-0.5"]),
        (vec![2, 1], vec![0.5_f32, 2.0])
    );
    let table = vec![11.0, 21.0, 31.0, 12.0, 22.0, 32.0];
    assert_eq!(folder.result::<f64>(&["x + n", "x=@x.npy", "n=@n.npy"]), (vec![2, 3], table));
    assert_eq!(folder.result(&["1/k", "k=3"]), (vec![], vec![1.0_f64 / 3.0]));
}

#[test]
fn a_formula_from_a_file_can_be_summed() {
    let folder = Folder::new();
    fs::write(folder.path("f.txt"), "\u{feff}t = x # é\r\n  * n\r\nt\r\n").unwrap();
    let sum = |axis| folder.result::<f64>(&["-f", "@f.txt", "x=@x.npy", "n=@n.npy", "--sum", axis]);
    assert_eq!(sum("all"), (vec![], vec![180.0]));
    assert_eq!(sum("-1"), (vec![2], vec![60.0, 120.0]));
}

#[test]
fn a_failure_names_its_cause_and_keeps_the_old_output() {
    let folder = Folder::new();
    fs::write(folder.path("out.npy"), "old").unwrap();
    fs::write(folder.path("bad.txt"), "x +\n sine(x)").unwrap();
    fs::write(folder.path("latin.txt"), b"x\n# \xe9").unwrap();
    let failures: [(&[&str], _, _); 9] = [
        (&["-f", "@bad.txt", "x=1"], 1, "bad.txt, line 2, column 2: unknown function"),
        (&["-f", "@latin.txt", "x=1"], 1, "line 2 is not UTF-8"),
        (&["x + y", "x=@x.npy"], 1, "`y` is not supplied"),
        (&["x", "x=@absent.npy"], 1, "absent.npy"),
        (&["x", "x=9007199254740993"], 1, "cannot hold"),
        (&["x", "x=@x.npy", "--sum", "2"], 1, "has no axis 2"),
        (&["x", "@x.npy"], 2, "is not NAME=FILE.npy"),
        (&["--fast", "x"], 2, "unexpected argument `--fast`"),
        (&["x", "x=1", "x=2"], 2, "given twice"),
    ];
    for (arguments, code, cause) in failures {
        let output = folder.eval(arguments);
        assert!(text(&output.stderr).contains(cause), "{}", text(&output.stderr));
        assert_eq!(output.status.code(), Some(code), "{arguments:?}");
        assert_eq!(fs::read(folder.path("out.npy")).unwrap(), b"old");
    }
}

#[test]
fn an_unused_array_does_not_set_the_precision() {
    let got = Folder::new().result::<f64>(&["a + 1", "a=16777216", "x=@x.npy"]);
    assert_eq!(got, (vec![], vec![16_777_217.0]));
}

#[test]
fn a_long_integer_is_never_rounded_silently() {
    let folder = Folder::new();
    assert_eq!(folder.result::<f64>(&["a", "a=-100000000000000000000"]).1, [-1e20]);
    let output = folder.eval(&["a", "a=18446744073709551617", "--device", "gpu"]);
    assert_eq!(output.status.code(), Some(2));
    assert!(text(&output.stderr).contains("cannot hold exactly"));
}

#[test]
fn the_syntax_comes_from_the_option_or_else_the_extension() {
    let folder = Folder::new();
    for (name, option, expected) in [
        ("f.txt", None, 2.5),
        ("f.C", None, -1.0),
        ("f.jl", None, -0.5),
        ("f.py", None, 2.5),
        ("f.py", Some("--syntax=c"), -1.0),
    ] {
        fs::write(folder.path(name), "y = 1/2 + -7 % 3").unwrap();
        let file = format!("@{name}");
        let arguments: Vec<_> = ["-f", &file].into_iter().chain(option).collect();
        assert_eq!(folder.result::<f64>(&arguments).1, [expected], "{name}");
    }
}

#[test]
fn archives_carry_many_inputs_and_results() {
    let folder = Folder::new();
    folder.write_archive();
    let arguments = ["t = k*x; p = t + 1; q = [t, k]", "--inputs", "@in.npz", "k=3"];
    let (p, q) = ("p.npy [2, 1] [4.0, 7.0]", "q.npy [2, 2, 1] [3.0, 6.0, 3.0, 3.0]");
    assert_eq!(folder.members(&arguments), [p, q]);
    let with = |more: &[&str]| folder.members(&[&arguments, more].concat());
    assert_eq!(with(&["--results", "q, t", "--sum", "all"]), ["q.npy [] [15.0]", "t.npy [] [9.0]"]);

    let only_last = folder.eval(&arguments);
    assert!(only_last.status.success() && text(&only_last.stderr).contains("leaves out `p`"));
    for (more, code, cause) in [
        (&["--results", "all"][..], 2, "need an output whose name ends in .npz"),
        (&["--results", "p,p"], 2, "twice"),
        (&["--results", "r"], 1, "no value named `r`"),
        (&["--sum", "-1", "-o", "@out.npz"], 1, "differ in rank"),
    ] {
        let output = folder.eval(&[&arguments, more].concat());
        assert!(text(&output.stderr).contains(cause), "{}", text(&output.stderr));
        assert_eq!(output.status.code(), Some(code), "{more:?}");
    }
}

#[test]
fn a_damaged_archive_is_refused() {
    let folder = Folder::new();
    folder.members(&["y = x", "x=@x.npy"]);
    let mut bytes = fs::read(folder.path("out.npz")).unwrap();
    fs::write(folder.path("short.npz"), &bytes[..bytes.len() / 2]).unwrap();
    let value = bytes.windows(4).position(|it| it == 2.0_f32.to_le_bytes()).unwrap();
    bytes[value] = 1;
    fs::write(folder.path("changed.npz"), bytes).unwrap();
    folder.write_archive();
    for (formula, file, cause) in [
        ("y", "@short.npz", "truncated"),
        ("y", "@x.npy", "not an .npz archive"),
        ("y", "@changed.npz", "checksum"),
        ("note", "@in.npz", "member `note`: it is not an .npy file"),
    ] {
        let output = folder.eval(&[formula, "--inputs", file]);
        assert!(
            output.status.code() == Some(1) && text(&output.stderr).contains(cause),
            "{}",
            text(&output.stderr)
        );
    }
}

#[test]
fn a_gradient_has_the_shapes_of_its_inputs() {
    let folder = Folder::new();
    let with = |more: &[&str]| {
        folder.members(&[&["p = a + x; q = a*x^2", "x=@x.npy", "a=3", "--gradient"], more].concat())
    };
    let slopes = ["d_a.npy [] [5.0]", "d_x.npy [2, 1] [6.0, 12.0]"];
    assert_eq!(with(&["a,x"]), ["value.npy [2, 1] [3.0, 12.0]", slopes[0], slopes[1]]);
    assert_eq!(
        with(&["a,x", "--sum", "-2", "--results", "d_x,value"]),
        [slopes[1], "value.npy [1] [15.0]"]
    );
    let jacobian =
        ["p.npy [] [9.0]", "d_p_d_a.npy [] [2.0]", "q.npy [] [15.0]", "d_q_d_a.npy [] [5.0]"];
    assert_eq!(with(&["a", "--results", "all", "--sum", "all"]), jacobian);
}

#[test]
fn the_precision_can_be_chosen_and_a_loss_of_range_is_told() {
    let folder = Folder::new();
    let warning = text(&folder.eval(&["x*1e39/1e38", "x=@x.npy"]).stderr);
    assert!(warning.contains("1e39") && warning.contains("--precision f64"), "{warning}");
    assert_eq!(
        folder.result::<f64>(&["round(x*1e39/1e38)", "x=@x.npy", "--precision", "f64"]).1,
        [10.0, 20.0]
    );
    assert_eq!(
        folder.result::<f32>(&["n/2", "n=@n.npy", "--precision", "f32"]).1,
        [5.0, 10.0, 15.0]
    );
}

#[test]
fn a_count_is_never_rounded() {
    let folder = Folder::new();
    write_npy(&folder.path("true.npy"), &[(1 << 24) + 1], &vec![true; (1 << 24) + 1]);
    assert_eq!(folder.result::<f64>(&["x", "x=@true.npy", "--sum", "all"]).1, [16_777_217.0]);
}
