//! `warpwise scatter` and `warpwise histogram`.

use crate::support::{read_npy, text, warpwise, write_npy};
use npyz::{AutoSerialize, Deserialize};
use std::process::Output;
use tempfile::TempDir;

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn save<T: AutoSerialize + Copy>(&self, name: &str, shape: &[u64], values: &[T]) {
        write_npy(&self.0.path().join(name), shape, values);
    }

    /// Runs a line whose `.npy` files are in this folder, with `out.npy` as the output.
    fn run(&self, line: &str) -> Output {
        let place = |word: &str| match word.ends_with(".npy") {
            true => self.0.path().join(word).to_str().unwrap().to_owned(),
            false => word.to_owned(),
        };
        let words: Vec<_> = line.split(' ').chain(["-o", "out.npy"]).map(place).collect();
        warpwise(&words.iter().map(String::as_str).collect::<Vec<_>>())
    }

    #[track_caller]
    fn result<T: Deserialize>(&self, line: &str) -> (Vec<u64>, Vec<T>) {
        let output = self.run(line);
        assert!(output.status.success(), "{}", text(&output.stderr));
        read_npy(&self.0.path().join("out.npy"))
    }

    /// Also checks that the output file is left as it was.
    #[track_caller]
    fn assert_fails(&self, line: &str, code: i32, cause: &str) {
        let path = self.0.path().join("out.npy");
        std::fs::write(&path, "earlier").unwrap();
        let output = self.run(line);
        assert_eq!(output.status.code(), Some(code), "{line}");
        assert!(text(&output.stderr).contains(cause), "{}", text(&output.stderr));
        assert_eq!(std::fs::read(path).unwrap(), b"earlier");
    }
}

const SCATTER: &str = "scatter --index i.npy --values v.npy";

#[test]
fn scatter_applies_each_operation() {
    let folder = Folder::new();
    folder.save("i.npy", &[4], &[2_i64, 0, 2, 2]);
    folder.save("v.npy", &[4], &[1e8_f32, 5.0, 1.0, -1e8]);
    let cells = |options| folder.result::<f32>(&format!("{SCATTER} --size 3 {options}")).1;
    assert_eq!(cells("--reproducible"), [5.0, 0.0, 1.0]);
    assert_eq!(cells("--op min"), [5.0, f32::INFINITY, -1e8]);
    assert_eq!(cells("--op max --reproducible"), [5.0, f32::NEG_INFINITY, 1e8]);
}

#[test]
fn scatter_takes_rows_and_narrow_integers() {
    let folder = Folder::new();
    folder.save("i.npy", &[2], &[1_u8, 1]);
    folder.save("v.npy", &[2, 2], &[200_u8, 1, 200, 2]);
    assert_eq!(folder.result(&format!("{SCATTER} --size 2")), (vec![2, 2], vec![0_u64, 0, 400, 3]));
}

#[test]
fn scatter_names_what_is_wrong() {
    let (folder, line) = (Folder::new(), format!("{SCATTER} --size 4"));
    folder.save("v.npy", &[6], &[1.0_f64; 6]);
    folder.assert_fails(&line, 1, "i.npy");
    folder.save("i.npy", &[6], &[0, 1, 0, 1, 2, -1]);
    folder.assert_fails(&line, 1, "index -1 at position 5");
    folder.save("i.npy", &[6], &[0.0_f32; 6]);
    folder.assert_fails(&line, 1, "must be integers");
    folder.save("i.npy", &[5], &[0; 5]);
    folder.assert_fails(&line, 1, "shape [6] do not match indices of shape [5]");
    folder.assert_fails(SCATTER, 2, "--size");
    folder.assert_fails(&format!("{line} --op mean"), 2, "mean");
}

#[test]
fn histogram_counts_and_weighs() {
    let (folder, line) = (Folder::new(), "histogram x.npy --bins 2 --range -1e0 1");
    folder.save("x.npy", &[2, 3], &[-1.0, -0.5, 0.0, 1.0, 1.5, f64::NAN]);
    assert_eq!(folder.result(line), (vec![2], vec![2_i64, 2]));
    folder.save("w.npy", &[2, 3], &[1_f32, 2.0, 4.0, 8.0, 16.0, 32.0]);
    assert_eq!(folder.result::<f32>(&format!("{line} --weights w.npy")).1, [3.0, 12.0]);
    folder.save("w.npy", &[2, 3], &[1_i16, 2, 4, 8, 16, 32]);
    assert_eq!(folder.result::<f64>(&format!("{line} --weights w.npy")).1, [3.0, 12.0]);
}

#[test]
fn histogram_names_what_is_wrong() {
    let folder = Folder::new();
    folder.save("x.npy", &[3], &[1, 2, 3]);
    folder.save("w.npy", &[2], &[1.0, 2.0]);
    folder.assert_fails("histogram x.npy --bins 2 --range 3 1", 1, "3.0 to 1.0");
    folder.assert_fails("histogram x.npy --bins 2 --range 0 inf", 1, "finite");
    folder.assert_fails("histogram x.npy --bins 2 --range 0 4 --weights w.npy", 1, "shape [2]");
    folder.assert_fails("histogram x.npy --bins 0 --range 0 4", 2, "--bins");
    folder.assert_fails("histogram x.npy --bins 2", 2, "--range");
}

/// A GPU splits its table for the first size, and takes several passes for the second. The CPU
/// device does neither, as a second reading costs it more than it saves; the suite forces it to.
#[test]
fn large_scatters_are_right_whichever_strategy_they_take() {
    let (folder, count) = (Folder::new(), 1_u32 << 22);
    folder.save("values.npy", &[count.into()], &vec![3_u32; count as usize]);
    for size in [1 << 16, 1 << 23] {
        let indices: Vec<_> = (0..count).map(|i| i.wrapping_mul(0x9e37_79b1) % size).collect();
        folder.save("index.npy", &[count.into()], &indices);
        let mut expected = vec![0_u32; size as usize];
        indices.iter().for_each(|index| expected[*index as usize] += 3);
        let line = format!("scatter --index index.npy --values values.npy --size {size}");
        assert!(folder.result::<u32>(&line).1 == expected, "{size} cells");
    }
}

#[test]
fn complex_values_are_added() {
    let folder = Folder::new();
    let z = npyz::num_complex::Complex::<f64>::new;
    folder.save("i.npy", &[3], &[1_i64, 0, 1]);
    folder.save("z.npy", &[3], &[z(1.0, 2.0), z(0.5, 0.0), z(3.0, -4.0)]);
    let line = "scatter --index i.npy --values z.npy --size 2";
    assert_eq!(folder.result(line), (vec![2], vec![z(0.5, 0.0), z(4.0, -2.0)]));
    folder.assert_fails(&format!("{line} --op max"), 1, "no order");
    folder.assert_fails("histogram z.npy --bins 2 --range 0 1", 1, "complex numbers");

    // Big-endian, and in Fortran order.
    let header = "{'descr': '>c8', 'fortran_order': True, 'shape': (3, 2), }\n";
    let parts = (0..12).flat_map(|part| (part as f32).to_be_bytes()).collect::<Vec<_>>();
    let file =
        [b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header.as_bytes(), &parts].concat();
    std::fs::write(folder.0.path().join("z.npy"), file).unwrap();
    let sums = [(2.0, 3.0), (8.0, 9.0), (4.0, 6.0), (16.0, 18.0)];
    let sums = sums.map(|(re, im)| npyz::num_complex::Complex::<f32>::new(re, im));
    assert_eq!(folder.result(&format!("{line} --reproducible")), (vec![2, 2], sums.into()));
}
