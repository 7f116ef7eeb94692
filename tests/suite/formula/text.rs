//! What the parser accepts, and what it says of the rest.

use super::{at, ways};
use crate::support::{assert_error, cpu, on_each_device, seeded, stderr_of};
use proptest::prelude::*;
use std::f64::consts::{E, FRAC_1_PI, PI};
use warpwise::formula::{Compilation, Expr, Output};
use warpwise::gpu::__private::formula_functions;
use warpwise::{Error, Float, Formula};

/// Each text with its value at x = 3.
const VALUES: &[(&str, f64)] = &[
    ("-x^2", -9.0),
    ("2^3^2", 512.0),
    ("1/2", 0.5),
    ("floor(2**-x**2 * 512 + 0.5)", 1.0),
    ("floor(2^-x*8 + 0.5)", 1.0),
    ("10 - x - 2 + +x - -1", 9.0),
    ("36 / x / 2 * x", 18.0),
    ("-x % 2 + 10*(x % -2) + 100*fmod(-x, 2)", -109.0),
    ("1 / (x % -3)", f64::NEG_INFINITY),
    ("x^7 + x^-2*9 + (x + 1)^0.5 + x^0 + x^1", 2194.0),
    ("(x < 3) + 2*(x <= 3) + 4*(x > 2) + 8*(x >= 4) + 16*(x == 3) + 32*(x != 3)", 22.0),
    ("x + 1 > 2*x - 3", 1.0),
    ("where(x > 2, 1, 2) + where(0, x, 10) + where(x - 3, x, -x)", 8.0),
    ("Min(5, x, 4) + Max(1, x) + Abs(-x) + fabs(-1) + sign(-x) + sign(x - 3)", 9.0),
    ("fmin(x, nan) + fmax(NAN, x) + (min(x, nan) != min(x, nan))", 7.0),
    ("1e-3*1E+3 + .5 + 2. + 2.*x + 1.e1 + 0.5f", 20.0),
    ("pi + 0*x", PI),
    ("math.e + numpy.floor(x/4) + sqrtf(x - 3)", E),
    ("2 .* x .^ 2 ./ 3 − (x ≥ 3)", 5.0),
    ("θ̇₁ = x + 1; 速度 = θ̇₁ * 2; 速度", 8.0),
    ("x = x + 1\nx = x * x", 16.0),
    ("pi = 1; pi + x", 4.0),
    (
        "# a sum\na = x +  # ends with it\n\n  1\n  # between\n  - 2  # starts with it\na * 2;\n",
        4.0,
    ),
    ("a = x;\n-a", -3.0),
    ("a = x\n(a + 1) * 2", 8.0),
    ("max(\n  x,\n  4\n) \\\n * 2", 8.0),
    ("\u{feff}a = x\r\nb = a +\r\n 1 # one\r\nb\r\n", 4.0),
    ("a = x # old line ends\ra + 1", 4.0),
    ("y = 2*x #= gain =# + 1", 7.0),
    ("#====\ny = x #= a\n #= nested =# b =# + 1\n#==== end ====# of it", 4.0),
    ("#= never closed\ny = x #== ruled ==# * 2 #= nor this", 6.0),
    ("y = 2*x;\n#if 0\ny = 5*x;\n#endif", 6.0),
    ("#if 0\n#if 1\n$\n#endif\n#elif 1\ny = x\n#else\ny = 1\n#endif", 3.0),
    ("y = x\n#if it is big\ny = y + 1\n# endif", 4.0),
    ("y = x\n     -  2*x\n     + 1 +\n     - 1", -3.0),
    ("Piecewise((0, x < 0), (x, True))", 3.0),
    ("Piecewise((1, (x < 1) | ~(x > 2)), (2, (x > 1) ^ (x > 2)), (4, Eq(x, 3) & True))", 4.0),
    ("(x > 1)^(x > 2)", 1.0),
    ("x*Heaviside(x) + Heaviside(x - 3) + Heaviside(x - 3, 8) + Heaviside(-x)", 11.5),
    ("And(x, 1, x > 2) + 2*Or(0, x) + 4*Not(x) + 8*Xor(x, 0) + ITE(x < 0, 32, 16)", 27.0),
    ("@1=sq(x), @2=((0<x)&&(!(5<x))), ((@2?@1:0)+1.)", 10.0),
    ("([(x0, x + 1), (x1, x0**2)], [x0*x1])", 64.0),
    // A GPU's library gives this product only to the last bit.
    ("round(1e12 * sec(x - 3) * erfc(x - 3) * gamma(x - 1) * exp2(x) * besselj(0, x - 3))", 8e12),
    ("trunc(x - 1.3)", 1.0),
    ("round(x - 0.5) + 10*roundf(x - 0.5) + copysign(100, -x) + isnan(x) + lgamma(x - 2)", -68.0),
    ("M_1_PI + 0*x", FRAC_1_PI),
    ("for = x; double = for*2; end = double; end", 6.0),
];

#[test]
fn text_means_what_it_does_in_python() {
    on_each_device(|device| {
        for (text, value) in VALUES {
            let formula = Formula::parse(text)?.with_compilation(Compilation::Off);
            assert_eq!(at(device, &formula, 3.0)?, *value, "{text}");
            let printed = formula.to_string();
            assert_eq!(at(device, &printed.parse()?, 3.0)?, *value, "{text} printed as {printed}");
        }
        Ok(())
    });
}

#[test]
fn a_mistake_has_a_line_a_column_and_a_cause() {
    let mistakes = [
        ("sin(x", 1, 4, "never closed"),
        ("a = (x\nb = 2", 1, 5, "not closed"),
        ("1 +\r\n sine(x)", 2, 2, "the nearest known one is `sin`"),
        ("\u{feff}θ + $", 1, 5, "unexpected character '$'"),
        ("x +\n", 1, 4, "the text ends"),
        ("x * / 2", 1, 5, "found `/`"),
        ("x)", 1, 2, "has no `(`"),
        ("x y", 1, 3, "expected an operator"),
        ("2x", 1, 1, "a product needs `*`"),
        ("1.2.3", 1, 1, "not a number"),
        ("1.5f-3", 1, 1, "Julia"),
        ("1e999", 1, 1, "too large"),
        ("0,5*x", 1, 2, "decimal point"),
        ("x // 2", 1, 3, "floor(a / b)"),
        ("1 + atan2(x)", 1, 5, "takes 2 arguments, not 1"),
        ("min(x)", 1, 1, "2 or more"),
        ("sin()", 1, 5, "found `)`"),
        ("0 < x < 1", 1, 7, "do not chain"),
        ("x + 1 = 2", 1, 7, "only a name"),
        ("a = 1\n2*x\n3*x", 2, 1, "never used"),
        (" # nothing\n", 1, 1, "empty"),
        ("y = x +\n     -  2*x", 2, 6, "Fortran"),
        ("y = x\n     *  -2", 2, 6, "Fortran"),
        ("#ifdef FAST\ny = x\n#endif", 1, 1, "macros"),
        ("1.5d0*x", 1, 1, "Fortran"),
        ("subroutine f(x)", 1, 1, "Fortran"),
        ("2 + 1j", 1, 5, "complex"),
        ("Sin[x]", 1, 1, "Mathematica"),
        ("y := x", 1, 3, "Maple"),
        ("% a note", 1, 1, "MATLAB"),
        ("a[1]*x", 1, 1, "name the syntax"),
        ("const double t = 2*x;", 1, 1, "statement of C"),
        ("def f(x):\n  return x", 1, 1, "statement of Python"),
        ("y = (0,5)", 1, 7, "decimal point"),
        ("x > 0 & x < 5", 1, 7, "parentheses"),
        ("x > 0 ? 1", 1, 7, "no `:`"),
        ("besselj(0.5, x)", 1, 1, "whole order"),
        ("sum(x)", 1, 1, "--sum"),
        ("1700000000000000001 - 1700000000000000000", 1, 1, "cannot hold"),
        ("zeros(1000000000000)", 1, 1, "limit"),
    ];
    for (text, line, column, cause) in mistakes {
        let Err(Error::Formula(error)) = Formula::parse(text) else {
            panic!("{text} was accepted")
        };
        assert_eq!((error.line(), error.column()), (line, column), "{error}");
        assert!(error.message().contains(cause), "{error}");
    }
}

#[test]
fn a_missing_input_has_a_place_and_the_nearest_name() {
    let x = cpu().array(&[1.0], [1]).unwrap();
    let result = Formula::parse("x +\n  velocty").unwrap().eval([("x", &x), ("velocity", &x)]);
    assert_error(result, &["line 2, column 3", "`velocty` is not supplied", "`velocity`"]);
    let result = Formula::parse("a = x\n-a").unwrap().eval([("x", &x)]);
    assert_error(result, &["line 2, column 2", "continues the one before"]);
}

#[test]
fn only_a_likely_slip_gets_a_suggestion() {
    let x = cpu().array(&[1.0], [1]).unwrap();
    let error = |text: &str| {
        Formula::parse(text).and_then(|it| it.eval([("x", &x)])).unwrap_err().to_string()
    };
    for text in ["zeta(x)", "erfi(x)", "sum(x)", "f(x)", "x*y", "x*rho"] {
        assert!(!error(text).contains("nearest"), "{}", error(text));
    }
    for (text, advice) in
        [("Pi*x", "`pi`"), ("Sqrt(x)", "`sqrt`"), ("sqtr(x)", "`sqrt`"), ("exp(I*x)", "complex")]
    {
        assert!(error(text).contains(advice), "{}", error(text));
    }
}

#[test]
fn an_input_may_still_have_the_name_of_a_newer_constant() -> warpwise::Result<()> {
    let x = cpu().array(&[5.0_f64], [])?;
    let formula = Formula::parse("M_1_PI + True + true")?;
    assert_eq!(formula.eval([("M_1_PI", &x), ("True", &x), ("true", &x)])?.item()?, 15.0);
    Ok(())
}

#[test]
fn a_negative_power_may_be_subnormal() {
    on_each_device(|device| {
        for (exponent, x) in [(2, 1.934_260_9e19_f32), (3, -1e14), (7, 2e6), (8, 1e5)] {
            let expected = f64::from(x).powi(-exponent) as f32;
            let formula = Formula::parse(&format!("x^-{exponent}"))?;
            for formula in
                ways(device, &formula).into_iter().chain([formula.to_string().parse()?])
            {
                let got = formula.eval([("x", &device.array(&[x], [])?)])?.item()?;
                assert!(
                    expected.is_subnormal() && (got - expected).abs() <= 3e-45,
                    "{x}^-{exponent} is {got:e}"
                );
            }
        }
        Ok(())
    });
}

#[test]
fn a_rounded_literal_is_refused_only_beside_integers() -> warpwise::Result<()> {
    let time = cpu().array(&[1_700_000_000_000_000_000_i64], [])?;
    for text in ["x - 1700000000000000001", "t = -1700000000000000001; x == -t"] {
        assert_error(Formula::parse(text)?.eval([("x", &time)]), &["line 1", "cannot hold"]);
        assert!(Formula::parse(text)?.eval([("x", &time.cast::<f64>()?)]).is_ok());
    }
    let fraction = Formula::parse("unused = x - 1700000000000000001; x/1700000000000000001")?;
    assert_eq!(fraction.eval([("x", &time)])?.item()?, 1.0);
    Ok(())
}

#[test]
fn a_number_beyond_f32_gets_one_warning() {
    let Some(errors) = stderr_of(|| {
        let x = cpu().array(&[2.0_f32], [])?;
        let formula = Formula::parse("unused = 1e50*x; x*1e39/1e38 + 1e60/1e59")?;
        (0..2).try_for_each(|_| formula.eval([("x", &x)]).map(drop))?;
        assert_eq!(formula.bind([("x", &x)]).precision::<f64>().eval()?.item()?.round(), 30.0);
        Formula::parse("k*x")?.bind([("x", &x)]).number("k", 1e-50).eval().map(drop)
    }) else {
        return;
    };
    let warnings: Vec<_> = errors.lines().filter(|line| line.contains("--precision f64")).collect();
    assert!(matches!(warnings[..], [a, b] if a.contains("1e39") && b.contains("`k`")), "{errors}");
}

#[test]
fn an_error_on_a_long_line_stays_short() {
    for ending in ["$ + 1".into(), "y".repeat(1 << 20) + "(x)"] {
        let error = Formula::parse(&("x + ".repeat(1 << 18) + &ending)).unwrap_err().to_string();
        assert!(error.starts_with("line 1, column 1048577: ") && error.len() < 300, "{error}");
    }
}

#[test]
fn the_limits_are_exact() {
    let nested = |depth| "(".repeat(depth) + "x" + &")".repeat(depth);
    assert!(Formula::parse(&nested(Formula::MAX_DEPTH)).is_ok());
    assert_error(
        Formula::parse(&nested(Formula::MAX_DEPTH + 1)),
        &["column 100001", "limit of 100000"],
    );
    let mut text = "x #".to_string() + &" ".repeat(Formula::MAX_BYTES - 3);
    assert!(Formula::parse(&text).is_ok());
    text.push(' ');
    assert_error(Formula::parse(&text), &["64 MiB"]);
}

#[test]
fn operators_build_the_graph_that_text_does() {
    let (x, y) = (Expr::input("x"), Expr::input("y"));
    let mut built = (&x + &y).sin() / 2 - 3.0 * x.pow(2) % -&y;
    built *= y.le(&x).select(1, x.atan2(&y));
    let text = "(sin(x + y)/2 - 3*x^2 % -y) * where(y <= x, 1, atan2(x, y))";
    assert_eq!(Formula::new(built).unwrap().to_string(), Formula::parse(text).unwrap().to_string());
    assert_error(Formula::new(Expr::input("a b")), &["`a b` is not a name"]);
    assert_error(Formula::named([("pi", x)]), &["`pi` is a constant"]);
}

#[test]
fn each_function_of_the_maths_table_is_in_text_and_in_expr() -> warpwise::Result<()> {
    let device = cpu();
    macro_rules! check {
        ($($name:ident($($more:ident),*) = $text:ident, $op:ident, $inlining:ident;)*) => {$(
            let names = ["first" $(, stringify!($more))*];
            let call = format!("{}({})", stringify!($text), names.join(", "));
            let parsed = Formula::parse(&call)?;
            let built = Expr::input("first").$text($(Expr::input(stringify!($more))),*);
            assert!(parsed.to_string().contains(&format!(" = {call};")), "{parsed}");
            assert_eq!(Formula::new(built)?.to_string(), parsed.to_string());
            // Each function has a value other than NaN at one of these points at least.
            for values in [[0.3_f64, -0.7, 1.9], [2.6, 0.7, -1.9]] {
                let inputs = names.into_iter().zip(values.map(Into::into));
                let Output::F64(got) = parsed.eval_on(&device, inputs)? else { panic!() };
                let [first, $($more,)* ..] = values;
                let expected = Float::$name(first $(, $more)*);
                assert_eq!(got.item()?.to_string(), expected.to_string(), "{call}");
            }
        )*};
    }
    formula_functions!(check);
    Ok(())
}

const WORDS: &[&str] = &[
    "x", "θ", "_1", "1", "2.", ".5", "e", "f", ".", "+", "-", "*", "/", "^", "%", "<", ">=", "=",
    "(", ")", ")", ",", ";", " ", "\n", "\r", "\\", "#", "sin(", "min(", "where(", "np.", "pi",
    "x", "+",
];

proptest! {
    #![proptest_config(seeded(20_000))]

    #[test]
    fn the_parser_never_panics(words in prop::collection::vec(
        prop_oneof![30 => prop::sample::select(WORDS).prop_map(String::from), 1 => any::<char>().prop_map(String::from)],
        0..14,
    )) {
        match Formula::parse(&words.concat()) {
            Ok(formula) => {
                let again = Formula::parse(&formula.to_string());
                prop_assert!(again.is_ok(), "{again:?}");
            }
            Err(error) => prop_assert!(error.to_string().starts_with("line ")),
        }
    }
}

/// Texts that parse, with names that hide inputs and constants or look like printed temporaries.
fn formulas() -> impl Strategy<Value = String> {
    use prop::sample::select;
    const NAMES: &[&str] = &["x", "y", "_1", "__2", "_________", "_0_1", "inf", "NaN"];
    const NUMBERS: &[&str] = &["0", "-0", "0.5", "3", "-7", "1e300", "5e-324", "-oo", "nan"];
    #[rustfmt::skip]
    const FORMS: &[&str] = &[
        "(A + B)", "(A - B)", "A*B", "A/B", "A % B", "A^B", "-A", "(A > B)", "(A != B)", "sin(A)",
        "atan(A, B)", "fmod(A, B)", "min(A, B, C)", "fmax(A, B)", "where(A, B, C)",
    ];
    let leaf = prop_oneof![select(NAMES), select(NUMBERS)].prop_map(String::from);
    let value = leaf.prop_recursive(4, 16, 3, |inner| {
        (select(FORMS), inner.clone(), inner.clone(), inner)
            .prop_map(|(form, a, b, c)| form.replace('A', &a).replace('B', &b).replace('C', &c))
    });
    let statement = (select(NAMES), value).prop_map(|(name, value)| format!("{name} = {value};"));
    prop::collection::vec(statement, 1..5).prop_map(|statements| statements.concat())
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_printed_formula_keeps_every_bit_of_its_value(text in formulas()) {
        let formula = Formula::parse(&text)?;
        let printed = Formula::parse(&formula.to_string())?;
        let device = cpu();
        let bits = |evaluated: &Formula| {
            let inputs = formula.inputs().zip(1..).map(|(name, k)| (name, (0.7 * k as f64).into()));
            match evaluated.eval_on(&device, inputs)? {
                Output::F64(result) => result.item().map(f64::to_bits),
                Output::F32(_) => unreachable!("numbers alone are `f64`"),
            }
        };
        prop_assert_eq!(bits(&formula)?, bits(&printed)?, "printed as {}", formula);
    }
}
