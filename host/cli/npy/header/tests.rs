use super::Header;
use crate::npy::dtype::{Dtype, Kind};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    ",",
    ":",
    "'",
    "\"",
    "'''",
    "\\",
    "\\x",
    "\\U",
    "\\7",
    "#",
    "\n",
    "+",
    "-",
    "0",
    "0x",
    "9999999999999999999999999999999999999999",
    "L",
    "_",
    "r",
    "b",
    "é",
    "True",
    "'shape':",
    "'descr':",
    "'f8'",
];

fn headers() -> impl Strategy<Value = Header> {
    let kinds = select(&[Kind::Signed, Kind::Unsigned, Kind::Float][..]);
    let shapes = prop::collection::vec(prop_oneof![0..100_usize, any::<usize>()], 0..8);
    (kinds, select(&[2, 4, 8][..]), any::<[bool; 2]>(), shapes).prop_map(
        |(kind, bytes, [is_big_endian, is_fortran_order], shape)| Header {
            dtype: Dtype { kind, bytes, is_big_endian },
            is_fortran_order,
            shape,
        },
    )
}

#[track_caller]
fn assert_round_trip(header: Header) {
    let bytes = header.to_bytes().unwrap();
    assert_eq!((bytes.len() % 64, bytes.last()), (0, Some(&b'\n')));
    assert_eq!(Header::read(&mut &bytes[..]).unwrap(), (header, bytes.len() as u64));
}

#[test]
fn the_version_changes_where_the_length_outgrows_two_bytes() {
    for rank in 21_815..21_835 {
        let dtype = Dtype::native(Kind::Float, 4);
        let header = Header { dtype, is_fortran_order: false, shape: vec![1; rank] };
        let bytes = header.to_bytes().unwrap();
        assert_eq!(bytes[6], if bytes.len() <= 1 << 16 { 1 } else { 2 });
        assert_round_trip(header);
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 5000,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_header_is_read_as_it_was_written(header in headers(), cut: Index) {
        let bytes = header.to_bytes().unwrap();
        let error = Header::read(&mut &bytes[..1 + cut.index(bytes.len() - 1)]).unwrap_err();
        prop_assert_eq!(error.to_string(), super::TRUNCATED);
        assert_round_trip(header);
    }

    #[test]
    fn an_edited_header_is_read_or_refused_briefly(
        header in headers(),
        edits in prop::collection::vec((any::<Index>(), 0..3_usize, select(WORDS), 1..300_usize), 1..4),
    ) {
        let mut text = header.to_bytes().unwrap().split_off(10);
        for (at, removed, word, times) in edits {
            let at = at.index(text.len() - removed);
            // Mostly once, and sometimes a long run.
            let word = word.repeat(if times < 250 { 1 } else { times });
            text.splice(at..at + removed, word.bytes());
        }
        if let Err(error) = Header::parse(&text) {
            prop_assert!(format!("{error:#}").len() < 250, "{error:#}");
        }
    }
}
