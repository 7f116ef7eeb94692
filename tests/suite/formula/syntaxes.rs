//! Code in C, Julia and Python. `tests/printers` has what SymPy and CasADi print.

use crate::support::{assert_error, cpu, on_each_device, seeded, stderr_of};
use proptest::prelude::*;
use warpwise::formula::Syntax::{self, C, Julia, Python};
use warpwise::{Device, Error, Formula, Result};

/// Each text's last result, where `x` is 3, `a` is (5, 2) and `m` is ((1, 2), (3, 4)).
#[rustfmt::skip]
const VALUES: &[(Syntax, &str, &[f64])] = &[
    (C, "const double t = 2*x; // note", &[6.0]),
    (C, "/* note */ std::fabs(2*x) /* more\n */", &[6.0]),
    (C, "(double)x*2", &[6.0]),
    (C, "t = x; t += x;", &[6.0]),
    (C, "double f(double x) { return 2*x; }", &[6.0]),
    (C, "x < 0 ? 0 : x", &[3.0]),
    (C, "(x > 0 && !(x > 5))*x", &[3.0]),
    (C, "if (x < 0) { y = 0; } else { y = x; }", &[3.0]),
    (C, "y[i] = a[1]*x[i];", &[6.0]),
    (C, "out[0] = x + 1; out[1] = 2*x;", &[4.0, 6.0]),
    (C, "1/2*x", &[0.0]),
    (C, "-7/2 + 10*(-7 % 2) + 100*(-x % 2) + 1.0/2 + (x > 0)/2", &[87.5]),
    (C, "int n = x + 0.9; n/2 + (int)-2.5 + static_cast<double>(n)/2 + double(1)/4", &[0.75]),
    (C, "n = 2; 1/n + 010 + 0x10 + 2L + 0.25f", &[26.75]),
    (C, "x^2 + 2^3*x + 10^-1*10", &[34.0]),
    (C, "(6 ^ 3) + ((x > 1) ^ (x > 2))", &[5.0]),
    (C, "(0 < x < 2) + 2*(x > 1 == x > 2) + 4*(x > 1 & x < 2 | x == 3)", &[7.0]),
    (C, "x < 1 ? 1 : x < 2 ? 2 : x > 2 ? x > 5 ? 3 : 4 : 5", &[4.0]),
    (C, "round(x - 0.5) + std::max({1.0, x, 2.0}) + std::min<double>(x, 1)", &[7.0]),
    (C, "double t = 1; { double t = x; t *= 2; } if (x > 0) { double t = 7; } t + x", &[4.0]),
    (C, "if (x > 5) y = 1; else if (x > 2) if (x > 4) y = 2; else y = 3; else y = 4;", &[3.0]),
    (C, "if (x > 1) x = 1; x", &[1.0]),
    (C, "double u, v = 2, w = v*x; u = v = w + 1; u + v", &[14.0]),
    (C, "static const double c[4] = {1, 2}; double k[2][2] = {{1, 2}, {3, x}}; c[1] + c[3] + k[1][2 - 1]", &[5.0]),
    (C, "double f(double x) { if (x < 0) return 0; if (x > 1) { if (x > 5) return 1; x *= 2; } return x; }", &[6.0]),
    (C, "void f(double x, double *y) { *y = 1; if (x > 2) return; (*y) += 5; }", &[1.0]),
    (C, "int f(const double m[2][2], double& y) { y = m[1][0]; return 0; }", &[3.0]),
    (C, "int f(double x) { return x/2; }", &[1.0]),
    (C, "#include <cmath>\n#ifndef F_H\n#define F_H\n#define UNUSED(a) \\\n  $a\nnamespace n {\ntemplate <typename T>\ninline T\nf(const T& x, const std::array<T, 2>& a) noexcept {\n(void)a; using std::pow;\nreturn T(1)/T(2)*pow(x, a[1]);\n}\n}\n#endif", &[4.5]),
    (C, "#ifdef __cplusplus\nextern \"C\" {\n#endif\ntypedef int index;\ndouble f(double);\nREAL f(REAL x, size_t i) { index k = 3; return (REAL)k/2 + k/2; }\n#ifdef __cplusplus\n}\n#endif", &[2.5]),
    (C, "int f(const double** m, double** res) { t = m[1] ? m[1][1] : 0; if (res[0]!=0) res[0][0] = t; if (res[1]) { res[1][0] = 1; res[1][1] = t; } return 0; }", &[1.0, 4.0]),
    (C, "# a note\ny = x\n  + 1\nz = y**2", &[16.0]),
    (C, "y[i] = m[i][1]", &[2.0, 4.0]),
    (C, "y[i][j] = m[i][j]*a[j];", &[5.0, 4.0, 15.0, 8.0]),
    (C, "x--1 + x*--2 + (REAL)1/2", &[10.5]),
    (C, "template <int x> double f([[maybe_unused]] const double *a) { { double a[1] = {7}; } int_fast32_t n = 3; return a[0] + x/2 + std::clamp(n, 0, 5)/2; }", &[7.0]),
    (C, "if (x > 5) { double t[2] = {1, 2}; y = t[0]; } else { double t[1] = {4}; y = t[0]; }", &[4.0]),
    (Julia, "function (ˍ₋out, a, x)\n  ˍ₋out[1] = (+)((*)(2, x), (-)(a[1]), (abs)((-)(1, x)), div(7, 2))\nend", &[6.0]),
    (Julia, "function f(x)\n  2x\nend", &[6.0]),
    (Julia, "f(x) = 2*x", &[6.0]),
    (Julia, "4 // 2 * x", &[6.0]),
    (Julia, "abs.(2 .* x)", &[6.0]),
    (Julia, "2f0*x", &[6.0]),
    (Julia, "a[2]*x", &[6.0]),
    (Julia, "(x - 10) % 3 + 10mod(-x, 2) + 100(7 ÷ -2)", &[-291.0]),
    (Julia, "6/2x + 2x^2 + 2^2x + (x + 1)x - 1_000 + x^1//2 + √4", &[-901.5]),
    (Julia, "log(2, 8) + round(x - 0.5) + (1 < x <= 3) + (x .> 2 ? 1 : 0)", &[7.0]),
    (Julia, "using CUDA\nconst g = 2\n\"Doc.\"\n@inline function f(x::T, k = 4; m)::T where {T <: Real}\n  #= a\n  note =#\n  @fastmath T(g)*CUDA.cos(0x) + k + m[2, 1]\nend", &[9.0]),
    (Julia, "function f(x)\n  if x < 0\n    0\n  elseif x < 5\n    y = 2x\n    y + 1\n  else\n    1\n  end\nend", &[7.0]),
    (Julia, "function f!(du, a, x)\n  p, q = a\n  @inbounds begin\n    du[1] = p*x\n    du[2] = q\n  end\n  nothing\nend", &[15.0, 2.0]),
    (Julia, "f(x)::Float64 = begin y = x; @. y += 1; return y end", &[4.0]),
    (Julia, "M = [x -x - 1;\n  2 (x)]", &[3.0, -4.0, 2.0, 3.0]),
    (Julia, "v = zeros(2); v[2] = x; [v[1]; v[2]; 1]", &[0.0, 3.0, 1.0]),
    (Julia, "y = x;\n-y +\n  1", &[-2.0]),
    (Python, "def f(x):\n    return 2*x", &[6.0]),
    (Python, "0 if x < 0 else 2*x", &[6.0]),
    (Python, "np.where((x > 0) & (x < 5), 2*x, 0)", &[6.0]),
    (Python, "-7 // 2 + 10*(-x % 2) + 1/2 + 1 // 0.1 + x^2", &[24.5]),
    (Python, "(0 < x < 2) + (x and 5) + (0 or x) + (not x > 5) + math.log(8, 2)", &[12.0]),
    (Python, "1 if x < 1 else 2 if x < 2 else 4 if not x else 8", &[8.0]),
    (Python, "import numpy as xp\nfrom math import (e, log10 as log)\n\n@jit(cache=True)\ndef f(x: float, k=2.0, *, a) -> float:\n\t\"\"\"A \\\" doc.\"\"\"\n\ty: float = xp.floor(e) + log(100)\n\treturn (y\n\t\t+ k*a[-1])\n", &[8.0]),
    (Python, "def f(x):\n  if x < 0: return 0\n  elif x < 5:\n    if x > 4:\n      y = 1\n    else:\n      y = 2\n  else:\n    y = 3\n  y **= 3\n  return y", &[8.0]),
    (Python, "def f(a, x):\n  [p, q] = a\n  p, q = q, p\n  return x, np.array([[p, q], [x, 0]])", &[2.0, 5.0, 3.0, 0.0]),
    (Python, "out = np.zeros((2, 2))\nout[0, 1] = x\nout[-1] = [1, out[0][1]]\nout", &[0.0, 3.0, 1.0, 3.0]),
    (Python, "row = m[1]; row[0]*m[:, 1]", &[6.0, 12.0]),
    (Python, "select([less(x, 0), logical_and.reduce((x > 1, x < 5))], [1, reduce(maximum, [x, 2])], default=nan)", &[3.0]),
    (Python, "a[:, None] - 10*a[np.newaxis, :]", &[-45.0, -15.0, -48.0, -18.0]),
    (Python, "from numpy import *\nclip(x, 4, None) + clip(x, None, 1) + floor(e) + (x // 0 == inf)", &[8.0]),
    (Python, "f = lambda x, a: x*a[0]", &[15.0]),
    (Python, "y = x\n    + 1\ny\n- 1", &[3.0]),
];

fn value(device: &Device, formula: &Formula) -> Result<Vec<f64>> {
    let (a, m) = (device.array(&[5.0, 2.0], [2])?, device.array(&[1.0, 2.0, 3.0, 4.0], [2, 2])?);
    formula.bind([("a", &a), ("m", &m)]).number("x", 3).eval()?.to_vec()
}

#[test]
fn code_means_what_it_does_in_its_language() {
    on_each_device(|device| {
        let mut wrong = Vec::new();
        for (syntax, text, expected) in VALUES {
            // As Windows saves it.
            for text in [text.to_string(), format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"))] {
                let got =
                    Formula::parse_as(&text, *syntax).and_then(|formula| value(device, &formula));
                if !got.as_ref().is_ok_and(|got| got == expected) {
                    wrong.push(format!("{syntax:?}: {text}\ngives {got:?}"));
                }
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
        Ok(())
    });
}

#[test]
fn printed_code_reads_back_as_plain_text() -> Result<()> {
    for (syntax, text, expected) in
        VALUES.iter().filter(|it| !it.1.contains(" k = 4") && !it.1.contains("k=2"))
    {
        let printed = Formula::parse_as(text, *syntax)?.to_string();
        assert_eq!(value(&cpu(), &printed.parse()?)?, *expected, "{text} printed as {printed}");
    }
    Ok(())
}

#[test]
fn what_is_not_supported_is_refused_by_name_with_its_line() {
    #[rustfmt::skip]
    let mistakes = [
        (C, "y = 0;\nfor (int i = 0; i < 3; i++) y += x;", 2, "loops"),
        (C, "double f(double x) {\n  double *p = &x;\n}", 2, "pointers"),
        (C, "double f(double *x) {\n  return x[0] + (x + 1)[0];\n}", 2, "pointers"),
        (C, "y = 1;\ny = p->a;", 2, "pointers"),
        (C, "y = p.a;", 1, "fields"),
        (C, "#define SQ(a) ((a)*(a))\n\ny = SQ(x);", 3, "`SQ` is a macro, from line 1"),
        (C, "#if FAST > 1\ny = x;\n#endif", 1, "macros"),
        (C, "y = x[i + 1] - x[i];", 1, "neither a constant"),
        (C, "y = x[i] - x[j];", 1, "free subscripts"),
        (C, "y = x[i]*i;", 1, "stands for each element"),
        (C, "y[i][0] = x[i];", 1, "must come first"),
        (C, "t = 2*x;\ny = t[0];", 2, "computed for each element"),
        (C, "y = a[-1];", 1, "start at 0"),
        (C, "t = arg[0] ? arg[0][1] : 0;", 1, "tests a pointer"),
        (C, "double f(unsigned n) {\n  return n - 5;\n}", 2, "type that is not supported"),
        (C, "std::complex<double> z = x;", 1, "type that is not supported"),
        (C, "y = x++;", 1, "increments"),
        (C, "y = x + 1/0;", 1, "by zero"),
        (C, "y = 2^3 + 1;", 1, "exclusive or"),
        (C, "y = n & 1;", 1, "bits"),
        (C, "y = 09;", 1, "octal"),
        (C, "double f(double x) { return x; }\ndouble g(double x) { return x; }", 2, "one function"),
        (C, "double f(double x) {\n  if (x > 0) return 1;\n}", 2, "not on every path"),
        (C, "double f(double x) {\n  return x;", 1, "never closed"),
        (C, "y = x; /* a note", 1, "never closed"),
        (C, "y = x;\nelse y = 1;", 2, "has no `if`"),
        (C, "out[100000000000] = x;", 1, "limit"),
        (C, "subroutine f(x, y)\n  y = x\nend", 1, "Fortran"),
        (C, "def f(x):\n  return x", 1, "Python"),
        (Julia, "y = 0\nfor i in 1:3\n  y += x\nend", 2, "loops"),
        (Julia, "y = @evalpoly(x, 1, 2)", 1, "macros"),
        (Julia, "y = a[0]", 1, "start at 1"),
        (Julia, "y = a[1:2]", 1, "slices"),
        (Julia, "y = 2im*x", 1, "complex"),
        (Julia, "function y = f(x)\n  y = x;\nend", 1, "MATLAB"),
        (Julia, "function f(x)\n  x\n", 1, "expected `end`"),
        (Julia, "y = x\nend", 2, "closes nothing"),
        (Python, "y = x\nwhile y > 1:\n  y /= 2", 2, "loops"),
        (Python, "y = [x*k for k in a]", 1, "loops"),
        (Python, "def f(x):\nreturn x", 1, "no body"),
        (Python, "def f(x):\n    y = x\n  return y", 3, "indented"),
        (Python, "def f(x):\n  2*x", 2, "never used"),
        (Python, "y = x > 0 & x < 5", 1, "parentheses"),
        (Python, "y = np.max(x, 0)", 1, "along an axis"),
        (Python, "y = np.stack([x, x], axis=1)", 1, "keyword arguments"),
        (Python, "y = x[::2]", 1, "slices"),
        (Python, "y = m[:][1]", 1, "one pair"),
        (Python, "t = zeros(2); u = t\nu[0] = x", 2, "another name"),
        (Python, "from sympy import sinc\ny = sinc(x)", 2, "unknown function"),
        (Julia, "M = [1 2; 3 x]\nM[2]", 2, "each axis"),
        (Julia, "[[1, 2]; [3, x]]", 1, "joining"),
        (C, "y = n << 2;", 1, "shifts"),
        (C, "y = 1u - 2;", 1, "unsigned"),
        (C, "double f(double *a) { return *a + a[1]; }", 1, "`[0]`"),
        (C, "#define A\n#undef A\ny = x;", 2, "macros"),
        (Python, "y = [x, 1]*2", 1, "a list"),
        (Python, "p, q = 1, 2, x", 1, "2 names are given 3"),
        (Python, "t = [x, 1]\nt[2]", 2, "only 2 elements"),
        (Python, "def f(x):\n  if x: return 1, 2\n  return 3", 3, "an earlier line"),
    ];
    let is_wrong =
        |(syntax, text, line, cause): &(_, &str, _, &str)| match Formula::parse_as(text, *syntax) {
            Err(Error::Formula(error))
                if error.line() == *line && error.message().contains(cause) =>
            {
                None
            }
            other => Some(format!("{text}\ngives {other:?}")),
        };
    let wrong: Vec<_> = mistakes.iter().filter_map(is_wrong).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn results_are_what_is_returned_or_else_never_read() -> Result<()> {
    for (syntax, text, results, inputs) in [
        (C, "t = x; p = t; q = 2*t; out[0] = 1; out[1] = out[0];", "p q out", "x"),
        (
            C,
            "double f(double x, double *y) { double dead = x; *y = x; double r = *y; return r; }",
            "y r",
            "x",
        ),
        (C, "double t; if (x > 0) { t = 2*x; y = t; } else y = z;", "y", "x z"),
        (
            C,
            "void f(double **arg, double **res) { res[0][0] = arg[0][0]; res[1][0] = arg[1][0]; }",
            "res[0] res[1]",
            "arg",
        ),
        (Python, "def f(x):\n  u = x + 1\n  return u, 2*x", "u result_1", "x"),
        (Python, "result = x\nresult + 1", "result_", "x"),
        (Julia, "function f!(y, x)\n  y .= 2x\n  t = y\nend", "y", "x"),
    ] {
        let formula = Formula::parse_as(text, syntax)?;
        let names = [formula.results().collect::<Vec<_>>(), formula.inputs().collect()];
        assert_eq!(names.map(|it| it.join(" ")), [results, inputs], "{text}");
    }
    Ok(())
}

#[test]
fn subscripts_select_along_the_leading_axes_of_any_input() {
    on_each_device(|device| {
        let state = device.array(&[1_u8, 2, 3, 4, 5, 6], [3, 2])?;
        let formula = Formula::parse_as("out[0] = u[1]; out[2] = u[0] + u[1];", C)?;
        let rows = formula.bind([("u", state.t())]);
        assert_error(rows.eval(), &["`out` is not supplied", "leaves one out"]);
        let out = rows.number("out", 9).eval()?;
        assert_eq!(
            (out.shape(), out.to_vec()?),
            (&[3, 3][..], vec![2.0, 4.0, 6.0, 9.0, 9.0, 9.0, 3.0, 7.0, 11.0])
        );

        let formula = Formula::parse_as("y[i] = u[2]*x[i];", C)?;
        let stretched = device.array(&[2_i16], [1])?;
        assert_eq!(
            formula.eval([("u", stretched.broadcast([3])?), ("x", stretched.view())])?.to_vec()?,
            [4.0]
        );
        assert_error(
            formula.eval([("u", state.t()), ("x", state.t())]),
            &["column 8", "shape [2, 3]"],
        );
        for text in ["p, q = u", "u[0] = 1; u"] {
            assert_error(
                Formula::parse_as(text, Python)?.eval([("u", &state)]),
                &["[3, 2]", "as a whole"],
            );
        }
        assert_error(formula.bind([("x", &state)]).number("u", 1).eval(), &["`u` is a number"]);
        assert_error(
            formula.eval([("u", &state), ("x", &state), ("i", &state)]),
            &["`i` is a subscript"],
        );
        Ok(())
    });
}

#[test]
fn valid_code_that_is_likely_a_mistake_gets_a_warning() {
    let Some(errors) = stderr_of(|| {
        for (syntax, text, expected) in [
            (Julia, "function f(x)\n  2x\n  + 1\nend", 1.0),
            (Julia, "y = x\n  - 1\n2y", 6.0),
            (Python, "y = x\n+ 1", 3.0),
            (C, "(2^3)*x", 3.0),
        ] {
            assert_eq!(value(&cpu(), &Formula::parse_as(text, syntax)?)?, [expected], "{text}");
        }
        Ok(())
    }) else {
        return;
    };
    let count = |cause| {
        errors
            .lines()
            .filter(|line| line.starts_with("warning: line") && line.contains(cause))
            .count()
    };
    assert_eq!((count("line before is complete"), count("exclusive or")), (3, 1), "{errors}");
}

/// At these sizes, quadratic work would take hours, and recursion would overflow the stack.
#[test]
fn deep_and_long_code_is_read_or_refused() {
    let count = 50_000;
    let numbered =
        |form: &str| (0..count).map(|k| form.replace('K', &k.to_string())).collect::<String>();
    for (syntax, text, is_read) in [
        (C, "if (x > 0) {".repeat(count - 1) + "x += 1;" + &"}".repeat(count - 1), true),
        (C, numbered("if (x < K) y = K; else ") + "y = 0;", true),
        (C, numbered("if (x < K) yK = 1; else ") + "y = 0;", false),
        (
            C,
            "double f(double x) {".to_string() + &numbered("if (x < K) return K;") + "return 0; }",
            true,
        ),
        (C, numbered("out[K] = a[K]*x;\n#if 0\n#endif\n"), true),
        (C, "x ? 1 : ".repeat(count) + "0", true),
        (C, "a[".repeat(count) + "0" + &"]".repeat(count), false),
        (Julia, "y = x #= =#\n".repeat(count) + &"y = x #=#=\ny =#=\nx\n".repeat(count), true),
        (Python, "t = [x, x]\n".to_string() + &numbered("tK = [t, t]; t = tK\n"), false),
        (Python, "t = zeros(100000)\n".to_string() + &numbered("tK = t\n"), false),
        (Python, "t = x\n".to_string() + &"t = t[0]\n".repeat(count), false),
        (Python, "[".repeat(count) + "x" + &"]".repeat(count), false),
        (Python, numbered("vK, ") + "w = a; " + &numbered("vK = ") + "w", true),
    ] {
        let result = Formula::parse_as(&text, syntax);
        assert_eq!(result.is_ok(), is_read, "{}: {result:?}", &text[..40]);
    }
}

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "x", "a", "i", "t", "1", "0", "2.", "f", "+", "-", "*", "/", "//", "^", "%", "<", ">", "==", "=", "=", "+=", ".=",
    "(", ")", "[", "]", "{", "}", ",", ";", ":", "::", "?", "&", "&&", "!", " ", " ", "\n", "\n ", "\n  ", "#=", "=#",
    "/*", "*/", "\"", "`", "@", "if ", " if ", "else ", "elif ", "elseif ", " end", "return ", "def f(x):", "f(x) = ",
    "function f(x)", "double ", "int ", "void f(double *a) {", "template<", "max(", "Piecewise(", "zeros(", "select(",
    "reduce(", "x = x", "t[0] = ", "if (x)", "\n#if 0\n", "\n#endif\n", "\n#define t\n", "import ", "None", "([(",
];

proptest! {
    #![proptest_config(seeded(60_000))]

    #[test]
    fn no_syntax_makes_the_parser_panic(
        syntax in prop::sample::select(&[C, Julia, Python][..]),
        words in prop::collection::vec(prop::sample::select(WORDS), 0..8),
        (case, from, len) in (0..2 * VALUES.len(), any::<prop::sample::Index>(), 0..6_usize),
    ) {
        // Half of the texts are words alone, and half are a valid text with some put in.
        let (syntax, text) = VALUES.get(case).map_or((syntax, ""), |it| (it.0, it.1));
        let from = text.floor_char_boundary(from.index(text.len() + 1));
        let words = if text.is_empty() { &words[..] } else { &words[..words.len() / 3] };
        let text = [&text[..from], &words.concat(), &text[text.ceil_char_boundary(from + len)..]].concat();
        match Formula::parse_as(&text, syntax) {
            Ok(formula) => {
                let again = Formula::parse(&formula.to_string());
                prop_assert!(again.is_ok(), "{again:?}");
            }
            Err(error) => prop_assert!(error.to_string().starts_with("line ")),
        }
    }
}
