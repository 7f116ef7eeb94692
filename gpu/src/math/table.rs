//! The one table of maths functions. To add a function, add a row.
//!
//! `Float`, both devices' bindings, `ops`, and formulas (their operations, the names in their text
//! and the methods of `Expr`) are all generated from it. A row has these columns:
//!
//! | Column | Meaning |
//! |---|---|
//! | `hypot(other)` | The method of `Float`, and its parameters after `self` |
//! | `hypotf, hypot` | The C names for `f32` and `f64`. The GPU calls them in libdevice |
//! | `cpu(std)` | What the CPU calls: `std`, `libm`, or `custom` code in `arch/cpu/math.rs` |
//! | `ops(x, y)` | Optional: it is in `ops`, with these parameters |
//! | `formula(Hypot, Never)` | Optional: it is in formulas, with this `Op` and `Inlining` |
//!
//! Formula text and `Expr` use the C name for `f64`. Each `formula` column adds a case to the tape
//! interpreter, and the order of the rows gives the opcodes.

/// Defines a macro for each view of the table. `view!(then)` calls `then!` with that view's rows.
macro_rules! table {
    ($(
        $(#[$doc:meta])*
        $name:ident $arguments:tt = $single:ident, $double:ident, cpu($cpu:ident)
        $(, ops $parameters:tt)?
        $(, formula($op:ident, $inlining:ident))?;
    )*) => {
        /// Every function, as `hypot(other) = hypotf, hypot, std;` after its documentation.
        macro_rules! float_functions {
            ($then:ident) => {
                $then! { $($(#[$doc])* $name $arguments = $single, $double, $cpu;)* }
            };
        }

        /// The functions in `ops`, as `hypot(x, y);`.
        #[doc(hidden)]
        #[macro_export]
        macro_rules! __ops_functions {
            ($then:ident) => {
                $then! { $($($name $parameters;)?)* }
            };
        }

        /// The functions in formulas, as `ln() = log, Log, Always;`.
        #[doc(hidden)]
        #[macro_export]
        macro_rules! __formula_functions {
            ($then:ident) => {
                $then! { $($($name $arguments = $double, $op, $inlining;)?)* }
            };
        }
    };
}

table! {
    /// Rounds down.
    floor() = floorf, floor, cpu(std), ops(x), formula(Floor, Always);
    /// Rounds up.
    ceil() = ceilf, ceil, cpu(std), ops(x), formula(Ceil, Always);
    /// Rounds towards zero.
    trunc() = truncf, trunc, cpu(std), ops(x), formula(Trunc, Always);
    /// Rounds to the nearest integer, halves away from zero.
    round() = roundf, round, cpu(std), ops(x);
    /// Rounds to the nearest integer, halves to even.
    round_ties_even() = rintf, rint, cpu(std), ops(x), formula(Rint, Always);
    /// The square root, correctly rounded.
    sqrt() = sqrtf, sqrt, cpu(std), ops(x), formula(Sqrt, Always);
    /// e to this power.
    exp() = expf, exp, cpu(std), ops(x), formula(Exp, Always);
    /// 2 to this power.
    exp2() = exp2f, exp2, cpu(std), ops(x), formula(Exp2, Never);
    /// The natural logarithm.
    ln() = logf, log, cpu(std), ops(x), formula(Log, Always);
    /// The sine, of radians.
    sin() = sinf, sin, cpu(std), ops(x), formula(Sin, SmallAngles);
    /// The cosine, of radians.
    cos() = cosf, cos, cpu(std), ops(x), formula(Cos, SmallAngles);
    /// The tangent, of radians.
    tan() = tanf, tan, cpu(std), ops(x), formula(Tan, Never);
    /// The arcsine.
    asin() = asinf, asin, cpu(std), ops(x), formula(Asin, Never);
    /// The arccosine.
    acos() = acosf, acos, cpu(std), ops(x), formula(Acos, Never);
    /// The arctangent.
    atan() = atanf, atan, cpu(std), ops(x), formula(Atan, Never);
    /// The angle of the point (`x`, `self`).
    atan2(x) = atan2f, atan2, cpu(std), ops(y, x), formula(Atan2, Never);
    /// The hyperbolic sine.
    sinh() = sinhf, sinh, cpu(std), ops(x), formula(Sinh, Never);
    /// The hyperbolic cosine.
    cosh() = coshf, cosh, cpu(std), ops(x), formula(Cosh, Always);
    /// The hyperbolic tangent.
    tanh() = tanhf, tanh, cpu(std), ops(x), formula(Tanh, Never);
    /// The inverse hyperbolic sine.
    asinh() = asinhf, asinh, cpu(libm), ops(x), formula(Asinh, Never);
    /// The inverse hyperbolic cosine.
    acosh() = acoshf, acosh, cpu(custom), ops(x), formula(Acosh, Never);
    /// The inverse hyperbolic tangent.
    atanh() = atanhf, atanh, cpu(libm), ops(x), formula(Atanh, Never);
    /// e to this power, less 1, accurate near zero.
    exp_m1() = expm1f, expm1, cpu(std), ops(x), formula(Expm1, Never);
    /// The natural logarithm of 1 plus this, accurate near zero.
    ln_1p() = log1pf, log1p, cpu(std), ops(x), formula(Log1p, Never);
    /// The logarithm to base 2.
    log2() = log2f, log2, cpu(std), ops(x), formula(Log2, Never);
    /// The logarithm to base 10.
    log10() = log10f, log10, cpu(std), ops(x), formula(Log10, Never);
    /// The cube root.
    cbrt() = cbrtf, cbrt, cpu(std), ops(x), formula(Cbrt, Never);
    /// `self` to the power `exponent`.
    powf(exponent) = powf, pow, cpu(std), ops(x, exponent), formula(Pow, Never);
    /// The length of the vector (`self`, `other`).
    hypot(other) = hypotf, hypot, cpu(std), ops(x, y), formula(Hypot, Never);
    /// The error function. Call it as `Float::erf(x)`: `std` reserves the method name.
    erf() = erff, erf, cpu(libm), ops(x), formula(Erf, Never);
    /// The exact remainder, with the sign of `self`. On the GPU `%` is not exact.
    fmod(divisor) = fmodf, fmod, cpu(custom), formula(Fmod, Never);
    /// `self * a + b`, rounded once. The compiler fuses the two by itself only under `fma`.
    mul_add(a, b) = fmaf, fma, cpu(std), ops(x, a, b);
    /// 1 over the square root, within 2 ulp. On a GPU it is much faster than `1.0 / x.sqrt()`.
    rsqrt() = rsqrtf, rsqrt, cpu(custom);
    /// 1 less the error function, accurate for large arguments. Call it as `Float::erfc(x)`: `std`
    /// reserves the method name.
    erfc() = erfcf, erfc, cpu(libm), formula(Erfc, Never);
    /// The gamma function. Call it as `Float::gamma(x)`: `std` reserves the method name.
    gamma() = tgammaf, tgamma, cpu(libm), formula(Gamma, Never);
    /// The natural logarithm of the magnitude of the gamma function. Call it as `Float::ln_gamma(x)`:
    /// `std` reserves the method name.
    ln_gamma() = lgammaf, lgamma, cpu(libm), formula(Lgamma, Never);
}

/// The functions of `fast`: the name, what the GPU calls in libdevice, and what the CPU computes.
macro_rules! fast_functions {
    ($then:ident) => {
        $then! {
            /// `x / y`, within 2 ulp. It is 0 if `y` is beyond ±2¹²⁶.
            div(x, y) = fdividef, x / y;
            /// The sine, within 2⁻²¹ for `x` from −π to π, and less accurate further out.
            sin(x) = sinf, x.sin();
            /// The cosine, within 2⁻²¹ for `x` from −π to π, and less accurate further out.
            cos(x) = cosf, x.cos();
            /// The tangent, as [`sin`] over [`cos`].
            tan(x) = tanf, x.tan();
            /// e to this power, within 2 + 1.2 |`x`| ulp.
            exp(x) = expf, x.exp();
            /// The natural logarithm, within 2⁻²¹ for `x` from 0.5 to 2, and 3 ulp elsewhere.
            ln(x) = logf, x.ln();
            /// The logarithm to base 2, within 2⁻²² for `x` from 0.5 to 2, and 2 ulp elsewhere.
            log2(x) = log2f, x.log2();
            /// The logarithm to base 10, within 2⁻²⁴ for `x` from 0.5 to 2, and 3 ulp elsewhere.
            log10(x) = log10f, x.log10();
            /// A positive `x` to the power `y`, as 2 to the power `y * log2(x)`.
            powf(x, y) = powf, x.powf(y);
        }
    };
}

pub use __formula_functions as formula_functions;
pub use __ops_functions as ops_functions;
pub(crate) use {fast_functions, float_functions};
