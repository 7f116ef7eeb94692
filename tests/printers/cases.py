"""What SymPy and CasADi print, each with the values that it should have."""

import inspect
import subprocess
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import casadi as ca
import numpy as np
import sympy as sp
from sympy.utilities.codegen import codegen

X, Y = sp.symbols("x y", real=True)
# Both are on each side of every threshold below, and on none of them.
POINTS = {"x": np.array([0.3, 0.7, 1.6, 2.4]), "y": np.array([1.3, -0.4, 0.2, 2.9])}


class Case(NamedTuple):
    text: str
    extension: str
    # The results, one after another in a flat array.
    expected: Any
    inputs: dict[str, Any] = POINTS


def smooth_functions() -> list[Any]:
    """A use of each function that has a derivative, which is real at `POINTS`."""
    anywhere = "sin cos tan sec csc cot sinh cosh tanh sech csch coth atan acot asinh acsch exp"
    positive = "log sqrt cbrt erf erfc gamma loggamma digamma factorial sinc Abs"
    return [
        *(getattr(sp, name)(X * Y) for name in anywhere.split()),
        *(getattr(sp, name)(X + Y**2) for name in positive.split()),
        *(function(X / 3) for function in (sp.asin, sp.acos, sp.atanh, sp.asech)),
        *(function(1 + X) for function in (sp.acosh, sp.asec, sp.acsc, sp.acoth)),
        *(function(n, 4 * X) for function in (sp.besselj, sp.bessely) for n in (0, 1, 3)),
        sp.gamma(-X) + sp.digamma(Y - 5),
        sp.atan2(X, Y),
        X**Y + 2**Y + sp.log(X, 2),
        X ** sp.Rational(-3, 2) + X ** sp.Rational(1, 3) - Y**-2 + Y**9,
        sp.Rational(2, 3) * X / 7 - 1 / Y + sp.Float("1e-20") * X,
        sp.Max(X, Y, 1) + sp.Min(X, Y) ** 2,
        sp.Piecewise((0, X < 0.5), (X**2, (X < 2) & (Y > 0) | ~(Y > -0.1)), (Y, True)),
        X * sp.Heaviside(Y) + sp.sign(Y) * X + sp.floor(X) * sp.ceiling(Y) * Y,
    ]


def expressions() -> list[Any]:
    big = sp.Integer(123456789012345678901234567890) * X / 98765432109876543210987654321
    radius = sp.sqrt(X**2 + Y**2)
    return [
        *smooth_functions(),
        sp.Mod(X, 2) + sp.frac(X),
        sp.Piecewise((1, sp.Xor(X > 1, Y > 1)), (2, sp.Eq(X, Y) | sp.Ne(X, 1)), (3, True)),
        sp.Piecewise((X, sp.ITE(X > 1, Y > 1, Y < 0)), (2, True)),
        X / sp.pi + 2 * Y / sp.sqrt(sp.pi) + sp.sqrt(2) / 2 + sp.log(10),
        sp.EulerGamma * X + sp.GoldenRatio * Y + sp.Catalan,
        sp.E * X,
        sp.beta(X, 1 + Y**2),
        big,
        sp.expand((X - Y / 3) ** 9),
        sp.diff(sp.exp(-radius) * sp.cos(3 * sp.atan2(Y, X)), X, 2, Y),
        sp.ImmutableMatrix([[X, -Y], [X * Y, -1]]),
    ]


@cache
def exact(expression: Any) -> Any:
    """SymPy's own values, from mpmath at 30 digits."""
    parts = list(expression) if expression.is_Matrix else [expression]
    points = [
        {X: sp.Float(x, 30), Y: sp.Float(y, 30)} for x, y in zip(*POINTS.values(), strict=True)
    ]
    return np.array([float(part.subs(at).evalf(30)) for part in parts for at in points])


def by_gcc(function: str, call: str, folder: Path) -> Any:
    """The values of `call` at `POINTS`, when g++ compiles it after `function`."""
    calls = "".join(
        f'{{ double x = {x}, y = {y}; printf("%.17g ", (double)({call})); }}'
        for x, y in zip(*POINTS.values(), strict=True)
    )
    source = f"#include <math.h>\n#include <stdio.h>\n{function}\nint main() {{ {calls} }}"
    command = ["g++", "-w", "-ffp-contract=off", "-xc++", "-o", str(folder / "a"), "-"]
    subprocess.run(command, input=source, text=True, check=True)
    return np.array(subprocess.check_output(folder / "a").split(), dtype=float)


def ccode_with_cse(expression: Any) -> str:
    temporaries, (result,) = sp.cse(expression)
    lines = [f"const double {name} = {sp.ccode(value)};" for name, value in temporaries]
    return "\n".join([*lines, sp.ccode(result, assign_to="out")])


def generated(language: str, expression: Any) -> str:
    output = sp.MatrixSymbol("out", *expression.shape) if expression.is_Matrix else sp.Symbol("out")
    return str(codegen(("f", sp.Eq(output, expression)), language, "f")[0][1])


def lambdified(expression: Any) -> str:
    return inspect.getsource(sp.lambdify([X, Y], expression, ["scipy", "numpy"], cse=True))


SYMPY_PRINTERS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "str": ("txt", str),
    "ccode": ("c", partial(sp.ccode, assign_to="out")),
    "cxxcode": ("cpp", sp.cxxcode),
    "pycode": ("py", sp.pycode),
    "julia_code": ("jl", sp.julia_code),
    "codegen, C": ("c", partial(generated, "C99")),
    "codegen, Julia": ("jl", partial(generated, "Julia")),
    "cse": ("txt", lambda expression: str(sp.cse(expression))),
    "cse and ccode": ("c", ccode_with_cse),
    "lambdify": ("py", lambdified),
}


def from_sympy(name: str) -> Iterator[Case]:
    extension, printer = SYMPY_PRINTERS[name]
    for expression in expressions():
        try:
            text = printer(expression)
        except (NotImplementedError, ValueError, TypeError):
            continue  # The printer itself refuses it.
        yield Case(text, extension, exact(expression))


def against_gcc(folder: Path) -> Iterator[Case]:
    """C in which types, precedence and branches decide the value."""
    bodies = [
        "return 1/2*x + 7/2*y + -7%3 + (x > 1)/2;",
        "int n = 3*x; long k = -5*y; return n/2 + k%4 + k/(n + 1) + (double)n/4;",
        "return (x > 1 ? 3 : 5)/2 + (y > 1 ? 3 : 5.0)/2 + (0 < x < 1) + (x > 1 == y > 1);",
        "bool b = y; auto n = 3; return b + n/2 + !x + (x && y - 0.2) + (x > 1 | y > 1 & x > 2);",
        "double t = 1; if (x > 1) { double t = y; t *= 2; } else if (y < 0) t = x; return t;",
        "if (x > 2) return 1; if (y > 0) { if (x < 1) return 2; x -= y; } return x;",
        "return 010 + 0x1F + 0.1f*x + round(5*x) + rint(5*x) + fmod(y, 0.3) + copysign(x, y);",
        "const double c[3] = {1, x}; return c[1] + c[2] + j1(x) + yn(2, x) + tgamma(y);",
    ]
    for body in bodies:
        function = f"double f(double x, double y) {{ {body} }}"
        yield Case(function, "cpp", by_gcc(function, "f(x, y)", folder))
    for expression in expressions()[-20:-1]:
        if expression.has(sp.bessely, sp.polygamma):
            continue  # SymPy prints names that C lacks.
        function = generated("C99", expression).replace('#include "f.h"', "")
        inputs = "".join(f"{name}, " for name in sorted(map(str, expression.free_symbols)))
        call = f"({{ double out; f({inputs}&out); out; }})"
        yield Case(function, "c", by_gcc(function, call, folder))


def casadi_functions() -> Iterator[tuple[Any, Any]]:
    x, y = ca.SX.sym("x"), ca.SX.sym("y")
    unary = "sin cos tan atan sinh cosh tanh asinh exp expm1 erf fabs sign floor ceil erfinv"
    binary = "atan2 fmin fmax fmod hypot copysign power remainder"
    rotated = ca.vertcat(x * ca.cos(y) - ca.sin(y), x**2 * ca.sin(y) + ca.cos(y))
    for value in [
        *(getattr(ca, name)(x * y / 8) for name in unary.split()),
        *(getattr(ca, name)(x, y) for name in binary.split()),
        ca.sqrt(x) + ca.log(x) + ca.log1p(x) + 1 / x + x**2.5 + 2 * y**2 - 3,
        ca.asin(x / 3) + ca.acos(y / 3) + ca.atanh(x / 3) + ca.acosh(1 + x),
        ca.if_else(ca.logic_and(x > 0.5, y <= 1), ca.sin(x) ** 2, (x != y) / 2),
        ca.if_else(ca.logic_or(x == y, ca.logic_not(x < 1)), x, -y),
        rotated,
        ca.vec(ca.hessian(ca.sumsqr(rotated) / x, ca.vertcat(x, y))[0]),
    ]:
        yield value, ca.Function("f", [x, y], [value])


def from_casadi(form: str) -> Iterator[Case]:
    for value, function in casadi_functions():
        expected = np.array(function(*(np.array([it]) for it in POINTS.values()))).ravel()
        if form == "str":
            yield Case(str(value), "txt", expected)
            continue
        generator = ca.CodeGenerator("f")
        generator.add(function)
        text = generator.dump()
        if form == "function":
            start = text.index("static int casadi_f0")
            text = text[start : text.index("\n}", start) + 2]
        yield Case(text, "c", expected, {"arg": np.array([[it] for it in POINTS.values()])})
