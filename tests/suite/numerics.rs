//! The table of `min`, `max` and `%` in `docs/numerics.md`. The tests of atomics and sorts have their rows.

use crate::support::*;
use warpwise::formula::{Expr, Syntax};
use warpwise::prelude::*;
use warpwise::scatter::Op;
use warpwise::{Result, ops};

/// The minimum of two values in each place where NaN wins, and then in each where it loses.
fn minima(device: &Device, [a, b]: [f64; 2]) -> Result<([f64; 6], [f64; 2])> {
    let both = device.array(&[a, b], [2])?;
    let (a, b) = (both.slice(s![0])?, both.slice(s![1])?);
    let formula = |text| Formula::parse(text)?.eval([("a", &a), ("b", &b)])?.item();
    let nan_wins = [
        ops::minimum.map((&a, &b))?.item()?,
        both.min(None)?.item()?,
        both.cummin(0)?.to_vec()?[1],
        both.segment_min(&device.array(&[0, 2], [2])?)?.item()?,
        both.scatter(&device.zeros::<u32>([2])?, 1, Op::Min)?.item()?,
        formula("min(a, b)")?,
    ];
    Ok((nan_wins, [ops::min.map((&a, &b))?.item()?, formula("fmin(a, b)")?]))
}

#[test]
fn minima_treat_nan_and_zeros_as_the_table_says() {
    on_each_device(|device| {
        for pair in [[1.0, f64::NAN], [f64::NAN, 1.0]] {
            let (nan_wins, nan_loses) = minima(device, pair)?;
            assert_eq!((nan_wins.map(f64::is_nan), nan_loses), ([true; 6], [1.0; 2]));
        }
        for pair in [[0.0, -0.0], [-0.0, 0.0]] {
            let (some, others) = minima(device, pair)?;
            assert_eq!(some.map(f64::is_sign_negative), [true; 6], "{pair:?}");
            assert_eq!(others.map(f64::is_sign_negative), [true; 2], "{pair:?}");
        }
        Ok(())
    });
}

#[test]
fn remainders_have_the_signs_that_the_table_says() {
    on_each_device(|device| {
        let a = device.array(&[-7.0_f64], [])?;
        let eval = |formula: Result<Formula>| formula?.eval([("a", &a)])?.item();
        assert_eq!(ops::rem.map((&a, 3.0))?.item()?, -1.0);
        assert_eq!(eval(Formula::new(Expr::input("a") % 3.0))?, 2.0);
        for (syntax, text, expected) in [
            (Syntax::Python, "a % 3", 2.0),
            (Syntax::Julia, "a % 3", -1.0),
            (Syntax::Julia, "mod(a, 3)", 2.0),
            (Syntax::C, "a % 3", 2.0),
            (Syntax::C, "(int)a % 3", -1.0),
        ] {
            assert_eq!(eval(Formula::parse_as(text, syntax))?, expected, "{text}");
        }
        Ok(())
    });
}
