//! Every form of `.npy` file, read through `warpwise eval`.

use crate::support::{read_npy, text, warpwise};

/// A file of format `version` with these header fields, and then `data`.
pub fn file(version: u8, descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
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

/// The elements 1.5 and -2 as little-endian `f64`.
fn pair() -> Vec<u8> {
    [1.5_f64, -2.0].map(f64::to_le_bytes).concat()
}

#[test]
fn a_type_may_be_spelt_in_any_of_numpys_ways() {
    let (double, single) = (1.5_f64.to_ne_bytes(), 1.5_f32.to_ne_bytes());
    let types: [(&str, &[u8], f64); 11] = [
        ("f8", &double, 1.5),
        ("=f4", &single, 1.5),
        ("|f4", &single, 1.5),
        ("float64", &double, 1.5),
        (">d", &1.5_f64.to_be_bytes(), 1.5),
        ("<f08", &1.5_f64.to_le_bytes(), 1.5),
        ("?", &[0xfe], 1.0),
        ("b", &[0xfe], -2.0),
        ("B", &[0xfe], 254.0),
        (">u1", &[0xfe], 254.0),
        ("short", &(-300_i16).to_ne_bytes(), -300.0),
    ];
    for (descr, data, value) in types {
        let contents = file(1, &format!("'{descr}'"), "False", "()", data);
        assert_eq!(read(&contents), Ok((vec![], vec![value])), "{descr}");
    }
}

#[test]
fn a_header_may_be_any_python_literal() {
    #[rustfmt::skip]
    let shapes = [
        "(2L,)", "[2]", "(0x2,)", "(0b1_0,)", "(+2,)", "(3 - 1,)", "(--02,)", "(((2),))",
        "(\n  2, # (the length\n)",
        "(9,), 'shape': (2,)",
        "(2,), 'more': {'a)]': [1.5e-3, 2j, b'\\'', None, {1}], 3: ()}",
    ];
    let types =
        [r#""<f8""#, "u'<f8'", "r'''<f8'''", "('<' 'f8')", r"'\x3c\146\u0038'", "'<f\\\n8'"];
    let headers = shapes.map(|shape| ("'<f8'", shape)).into_iter();
    for (descr, shape) in headers.chain(types.map(|descr| (descr, "(2,)"))) {
        let contents = file(1, descr, "False", shape, &pair());
        assert_eq!(read(&contents), Ok((vec![2], vec![1.5, -2.0])), "{descr} {shape}");
    }
}

#[test]
fn a_hostile_header_is_refused_briefly_with_its_cause() {
    let records = |depth| format!("{}'<f4'{}", "[('a)]', ".repeat(depth), ")]".repeat(depth));
    let of = |descr: &str, shape: &str| file(2, descr, "False", shape, &pair());
    let bad = [
        (of(&format!("[{}]", "('a', '<f4'), ".repeat(20_000)), "(2,)"), "it holds records"),
        (of(&records(12), "(2,)"), "it holds records"),
        (of(&records(90_000), "(2,)"), "it holds records"),
        (of("'f4,f4'", "(2,)"), "it holds records"),
        (of("('<f4', (2,))", "(2,)"), "subarrays"),
        (of("'<f16'", "(1,)"), "long doubles"),
        (of("'<i3'", "(1,)"), "`<i3`"),
        (of("'<M8[ns]'", "(2,)"), "`<M8[ns]`"),
        (of(&format!("'{}'", "x".repeat(200_000)), "(2,)"), "not numbers or booleans"),
        (of("'<f8'", &"(".repeat(500_000)), "brackets do not match"),
        (of("'<f8", "(2,)"), "damaged"),
        (of("'<f8'", "(2 2,)"), "no integer"),
        (of("'<f8'", "(2,,)"), "no integer"),
        (of("'<f8'", "(2.0,)"), "no integer"),
        (of("'<f8'", "(-2,)"), "negative"),
        (of("'<f8'", &format!("({},)", "9".repeat(200_000))), "overflows"),
        (of("'<f8'", &format!("(0, {})", "2, ".repeat(100_000))), "overflows"),
        (of("'<f8'", &format!("(3, {})", "1, ".repeat(100_000))), "truncated"),
        (file(4, "'<f8'", "False", "(2,)", &pair()), "version 4.0"),
        (file(1, "'<f8'", "0", "(2,)", &pair()), "neither True nor False"),
    ];
    for (contents, cause) in bad {
        let said = read(&contents).unwrap_err();
        assert!(said.len() < 500, "{} bytes for `{cause}`", said.len());
        assert!(said.contains(cause), "`{cause}` is not in: {said}");
    }
}

#[test]
fn a_rank_too_high_for_the_first_version_is_written_in_the_second() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let shape = format!("({}2, )", "1, ".repeat(21_999));
    std::fs::write(path("x"), file(2, "'<f8'", "True", &shape, &pair())).unwrap();
    std::fs::write(path("y"), file(1, "'|u1'", "False", "(3,)", &[1, 2, 3])).unwrap();
    let (x, y) = (format!("x={}", path("x")), format!("y={}", path("y")));

    let output = warpwise(&["eval", "x", &x, "--device", "cpu", "-o", &path("out")]);
    assert!(output.status.success(), "{}", text(&output.stderr));
    let written = std::fs::read(path("out")).unwrap();
    assert!(written.starts_with(b"\x93NUMPY\x02\0") && text(&written).contains(&shape));
    let len = u32::from_le_bytes(written[8..12].try_into().unwrap());
    assert_eq!(written[12 + len as usize..], pair());

    let output = warpwise(&["eval", "x + y", &x, &y, "--device", "cpu", "-o", &path("out")]);
    let said = text(&output.stderr);
    assert!(said.len() < 3000 && said.contains("do not broadcast"), "{} bytes", said.len());
}

/// The input takes two chunks and a part of one, and so does the output.
#[test]
fn a_large_file_keeps_each_element_in_its_place() {
    const ROWS: usize = 1100;
    const COLUMNS: usize = 1001;
    let folder = tempfile::tempdir().unwrap();
    let [input, out] = ["in.npy", "out.npy"].map(|name| folder.path().join(name));
    let by_column = (0..COLUMNS).flat_map(|j| (0..ROWS).map(move |i| (i * COLUMNS + j) as i64));
    let data: Vec<_> = by_column.flat_map(i64::to_be_bytes).collect();
    let contents = file(1, "'>i8'", "True", &format!("({ROWS}, {COLUMNS})"), &data);
    std::fs::write(&input, contents).unwrap();
    let x = format!("x={}", input.display());
    let output = warpwise(&["eval", "x", &x, "-o", out.to_str().unwrap()]);
    assert!(output.status.success(), "{}", text(&output.stderr));
    let (shape, values) = read_npy::<f64>(&out);
    assert_eq!(shape, [ROWS as u64, COLUMNS as u64]);
    assert!(values.into_iter().eq((0..ROWS * COLUMNS).map(|index| index as f64)));
}

#[cfg(unix)]
#[test]
fn a_pipe_is_read_and_its_early_end_is_found() {
    let folder = tempfile::tempdir().unwrap();
    let piped = |shape: &str, bytes: usize| {
        let contents = file(1, "'|u1'", "False", shape, &vec![1; bytes]);
        std::fs::write(folder.path().join("x"), contents).unwrap();
        let script = "cat x | warpwise eval x x=/dev/stdin --sum all --device cpu -o out";
        text(&crate::support::shell(folder.path(), script).stderr)
    };
    assert!(piped("(1000000000000000,)", 8).contains("and it has 8"));
    assert!(piped("(9000000,)", 5_000_000).contains("and it has 5000000"));
    let said = piped("(5000000,)", 5_000_000);
    assert!(!said.contains("error"), "{said}");
    assert_eq!(read_npy::<f32>(&folder.path().join("out")).1, [5e6]);
}
