//! Every form of `.npy` file, read through `warpwise eval`.

use crate::support::{read_npy, text, warpwise};

/// A file of format `version` with these header fields, and then `data`.
fn file(version: u8, descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    let len = (header.len() as u32).to_le_bytes();
    let len = &len[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], len, header.as_bytes(), data].concat()
}

/// The shape and values that the command reads, or what it says.
fn read(contents: &[u8]) -> Result<(Vec<u64>, Vec<f64>), String> {
    let folder = tempfile::tempdir().unwrap();
    let [input, wide, out] = ["in.npy", "wide.npy", "out.npy"].map(|name| folder.path().join(name));
    std::fs::write(&input, contents).unwrap();
    // A factor of type `f64` makes the result one, whatever the input is.
    std::fs::write(&wide, file(1, "'<f8'", "False", "()", &1_f64.to_le_bytes())).unwrap();
    let (x, one) = (format!("x={}", input.display()), format!("one={}", wide.display()));
    let output =
        warpwise(&["eval", "x * one", &x, &one, "--device", "cpu", "-o", out.to_str().unwrap()]);
    match output.status.code() {
        Some(0) => Ok(read_npy(&out)),
        code => {
            assert_eq!((code, out.exists()), (Some(1), false), "{}", text(&output.stderr));
            Err(text(&output.stderr))
        }
    }
}

#[test]
fn every_number_type_is_read_in_both_byte_orders() {
    let types: [(&str, &[u8], f64); 12] = [
        ("b1", &[2], 1.0),
        ("i1", &[0xfe], -2.0),
        ("u1", &[0xfe], 254.0),
        ("i2", &(-300_i16).to_le_bytes(), -300.0),
        ("u2", &300_u16.to_le_bytes(), 300.0),
        ("i4", &(-70_000_i32).to_le_bytes(), -70_000.0),
        ("u4", &70_000_u32.to_le_bytes(), 70_000.0),
        ("i8", &(-5_i64 << 40).to_le_bytes(), -5.0 * 2_f64.powi(40)),
        ("u8", &(1_u64 << 63).to_le_bytes(), 2_f64.powi(63)),
        ("f2", &[0, 0x3e], 1.5),
        ("f4", &0.25_f32.to_le_bytes(), 0.25),
        ("f8", &0.1_f64.to_le_bytes(), 0.1),
    ];
    for (code, little, value) in types {
        let big: Vec<_> = little.iter().rev().copied().collect();
        let orders =
            if little.len() == 1 { vec![('|', little)] } else { vec![('<', little), ('>', &big)] };
        for (order, data) in orders {
            let contents = file(1, &format!("'{order}{code}'"), "False", "(1,)", data);
            assert_eq!(read(&contents), Ok((vec![1], vec![value])), "{order}{code}");
        }
    }
}

#[test]
fn every_version_order_and_rank_is_read() {
    for version in 1..=3 {
        let fortran = file(version, "'|u1'", "True", "(2, 3)", &[1, 4, 2, 5, 3, 6]);
        assert_eq!(read(&fortran), Ok((vec![2, 3], vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0])));
    }
    assert_eq!(read(&file(1, "'|u1'", "False", "()", &[7])), Ok((vec![], vec![7.0])));
    assert_eq!(read(&file(1, "'<f4'", "True", "(3, 0)", &[])), Ok((vec![3, 0], vec![])));
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let of = |descr, shape| file(1, descr, "False", shape, &[0; 8]);
    let nested = format!("{}3{}", "[".repeat(500), "]".repeat(500));
    let bad = [
        (of("'<f4'", &nested), "deeply nested"),
        (of("'<f4'", "(3,)"), "truncated: shape [3] needs 12 bytes of data, and it has 8"),
        (of("'<f4'", "(1000000, 1000000)"), "needs 4000000000000 bytes of data, and it has 8"),
        (of("'<f4'", "(4294967296, 4294967296, 2)"), "overflows"),
        (of("'<f4'", "(2,)")[..30].to_vec(), "truncated inside its header"),
        (of("'<f4'", "oops"), "header is damaged"),
        (of("'|O'", "(1,)"), "object array"),
        (of("'<c8'", "(1,)"), "complex numbers"),
        (of("'<U2'", "(1,)"), "not numbers or booleans"),
        (of("[('a', '<f4')]", "(2,)"), "records"),
        (b"\x93NUMPY\x02\0\xff\xff\xff\xff{".to_vec(), "claims to be 4294967295 bytes"),
        (b"PK\x03\x04".to_vec(), ".npz archive"),
        (b"1,2,3\n".to_vec(), "not an .npy file"),
        (Vec::new(), "empty"),
    ];
    for (contents, cause) in bad {
        let said = read(&contents).unwrap_err();
        assert!(said.contains("in.npy") && said.contains(cause), "`{cause}` is not in: {said}");
    }
}
