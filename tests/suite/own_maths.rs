//! The arithmetic of a user's own functions: fused, fast, special, and very large.

use crate::support::*;
use test_kernels::maths::*;
use warpwise::prelude::*;

#[test]
fn only_fma_fuses_and_only_on_a_gpu() {
    on_each_device(|device| {
        // The square is 1 + 2⁻¹¹ + 2⁻²⁴, and rounding it loses the last term.
        let (a, c) = (device.full(1.0 + 2.0_f32.powi(-12), [1])?, -1.0 - 2.0_f32.powi(-11));
        assert_eq!(separate.map((&a, &a, c))?.item()?, 0.0);
        let rest = if device.is_gpu() { 2.0_f32.powi(-24) } else { 0.0 };
        assert_eq!(fused.map((&a, &a, c))?.item()?, rest);
        Ok(())
    });
}

#[track_caller]
fn assert_close(got: &[f64], wanted: &[f64], tolerance: f64) {
    assert_eq!(got.len(), wanted.len());
    for (index, (got, wanted)) in got.iter().zip(wanted).enumerate() {
        assert!((got - wanted).abs() <= tolerance * wanted.abs(), "{index}: {got}, not {wanted}");
    }
}

#[test]
fn special_functions_have_their_true_values() {
    // At 2.5, from mpmath.
    let wanted = [
        0.6324555320336759,
        0.0004069520174449589,
        1.329340388179137,
        -0.048383776468198,
        -0.21660039103911352,
        0.1459181379667858,
        -0.38133584924180325,
        1.3219280948873624,
        -2.0,
        -2.5,
    ];
    on_each_device(|device| {
        assert_close(&special.map(&device.full(2.5_f64, [])?)?.item()?, &wanted, 1e-13);
        assert_close(
            &special.map(&device.full(2.5_f32, [])?)?.item()?.map(f64::from),
            &wanted,
            3e-6,
        );
        Ok(())
    });
}

#[test]
fn fast_functions_are_close() {
    on_each_device(|device| {
        for single in [0.6_f32, 1.25, 2.5] {
            let x = f64::from(single);
            let wanted = [
                3.0 / x,
                x.sin(),
                x.cos(),
                x.tan(),
                x.exp(),
                x.ln(),
                x.log2(),
                x.log10(),
                x.powf(1.5),
            ];
            let got = approximate.map(&device.full(single, [])?)?.item()?;
            assert_close(&got.map(f64::from), &wanted, 4e-6);
        }
        Ok(())
    });
}

#[test]
fn libm_works_in_a_kernel() {
    on_each_device(|device| {
        let wanted = [2.5_f64.sin(), 2.5_f64.sqrt(), 2.5_f32.next_down().into()];
        let got = through_libm.map(&device.full(2.5, [])?)?.item()?;
        assert_close(&got[..1], &wanted[..1], 2e-7);
        assert_eq!(got[1..], wanted[1..]);
        Ok(())
    });
}

#[test]
fn a_very_large_function_rounds_as_written() {
    on_each_device(|device| {
        let (x, y) = (device.linspace(-2.0, 2.0, 37)?, device.linspace(0.1, 1.0, 9)?);
        let (y, one) = (y.insert_axis(1)?, device.full(1.0, [1])?);
        let (sums, totals) = looped.map((&x, &y))?;
        assert_eq!(statements.map((&x, &y, &one, 0))?.to_vec()?, sums.to_vec()?);
        assert_eq!(expression.map((&x, &y))?.to_vec()?, totals.to_vec()?);
        assert_eq!(statements.map((f32::NAN, 0.0, &one, 0))?.item()?, -1.0);
        let found = fault(device, statements.map((0.0, 0.0, &one, 4)));
        assert!(found.message().ends_with("the len is 1 but the index is 4"), "{found}");
        let source = include_str!("../kernels/src/maths.rs");
        assert_eq!(found.line(), marked_line(source, "<- statements"));
        Ok(())
    });
}

/// Functions that are large enough to be cut, with code that cutting could change.
mod cut {
    use warpwise::gpu::prelude::*;

    /// Defines `$name(t)`, with 1,024 statements that add 512 to `$s` between `$before` and `$after`.
    macro_rules! padded {
        ($name:ident($t:ident), $s:ident, $before:tt, $after:tt) => {
            padded!(@ [* * * * * * * * * *] [0.5] $name $t $s $before $after);
        };
        (@ [* $($more:tt)*] [$($c:tt)*] $($rest:tt)*) => {
            padded!(@ [$($more)*] [$($c $c)*] $($rest)*);
        };
        (@ [] [$($c:tt)*] $name:ident $t:ident $s:ident {$($before:tt)*} {$($after:tt)*}) => {
            #[broadcast]
            pub fn $name($t: f32) -> f32 {
                let mut $s = 0.0_f32;
                $($before)*
                // This `t` is the macro's own.
                let t = $t * 0.0;
                $($s += t * 2.0 * 3.0 * 4.0 + $c;)*
                $($after)*
            }
        };
    }

    #[derive(Clone, Copy)]
    struct Counter(f32);

    impl Counter {
        fn exp(&mut self) -> f32 {
            self.0 += 1.0;
            self.0
        }
    }

    struct Token(f32);

    fn spend(token: Token) -> f32 {
        token.0
    }

    fn log(_: f32) {
        unreachable!()
    }

    padded!(
        hygiene(t),
        s,
        {
            let t = t * 10.0;
        },
        { s + t }
    );
    padded!(
        deferred(t),
        s,
        {
            let (late, shown): (f32, _);
            late = t * 2.0;
            shown = t + 1.0;
        },
        {
            assert!(late > 0.0, "{shown}");
            s + late
        }
    );
    padded!(
        methods(t),
        s,
        {
            let mut counter = Counter(t);
            s += counter.exp();
            s += counter.exp();
        },
        { s }
    );
    padded!(
        moves(t),
        s,
        {
            let token = Token(t);
            let a = spend(token);
            #[cfg(any())]
            log(a);
        },
        {
            if a < 0.0 {
                log(a)
            }
            s + a
        }
    );
    padded!(
        closures(t),
        s,
        {
            let mut add = |v| s += v;
            add(t);
            s *= 2.0;
        },
        { s }
    );
    padded!(
        pointers(t),
        s,
        {
            let mut v = t * 2.0;
            let pointer = &raw mut v;
        },
        {
            // SAFETY: `v` is alive.
            unsafe { *pointer = 7.0 };
            s + v
        }
    );

    #[test]
    fn cutting_keeps_the_meaning() {
        let results = [
            hygiene::call,
            deferred::call,
            methods::call,
            moves::call,
            closures::call,
            pointers::call,
        ];
        assert_eq!(results.map(|function| function(3.0) - 512.0), [30.0, 6.0, 9.0, 3.0, 6.0, 7.0]);
    }
}
