//! `warpwise eval`.

use crate::support::{read_npy, text, warpwise, write_npy};
use std::fs;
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

    /// `@` stands for the folder, and the output is `out.npy`.
    fn eval(&self, arguments: &[&str]) -> Output {
        let folder = format!("{}/", self.0.path().display());
        let all = ["eval"].iter().chain(arguments).chain(&["-o", "@out.npy"]);
        let all: Vec<_> = all.map(|argument| argument.replace('@', &folder)).collect();
        warpwise(&all.iter().map(String::as_str).collect::<Vec<_>>())
    }

    #[track_caller]
    fn result<T: npyz::Deserialize>(&self, arguments: &[&str]) -> (Vec<u64>, Vec<T>) {
        let output = self.eval(arguments);
        assert!(output.status.success(), "{}", text(&output.stderr));
        read_npy(&self.path("out.npy"))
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
