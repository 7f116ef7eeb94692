#!/usr/bin/env python3
"""Run `warpwise eval` on what SymPy and CasADi print, and check gradients against mpmath.

    run.py PATH/TO/warpwise [--device DEVICE]

Prints each printer's pass rate. It fails on a wrong value, and on a refusal whose cause is not one
of `KNOWN_REFUSALS`. It needs NumPy, SymPy, CasADi and g++.
"""

import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import mpmath
import numpy as np
import sympy as sp

from cases import (
    POINTS,
    SYMPY_PRINTERS,
    Case,
    X,
    Y,
    against_gcc,
    from_casadi,
    from_sympy,
    smooth_functions,
)

KNOWN_REFUSALS = (
    "for Euler's number",
    "unknown function `beta`",
    "unknown function `erfinv`",
    "unknown function `remainder`",
    "depends on macros",
)


def evaluate(case: Case, folder: Path, *options: str) -> Any:
    """The members that the command writes, or the first line of its error."""
    source, inputs, output = folder / f"f.{case.extension}", folder / "in.npz", folder / "out.npz"
    source.write_text(case.text)
    np.savez_compressed(inputs, **case.inputs)
    command = [sys.argv[1], "eval", "-f", source, "--inputs", inputs, "-o", output, *options]
    done = subprocess.run([*command, *sys.argv[2:]], capture_output=True, text=True, check=False)
    if done.returncode:
        return done.stderr.partition("error: ")[2].partition("\n")[0]
    with np.load(output) as members:
        return dict(members)


def report(name: str, cases: Iterable[Case], folder: Path, *options: str) -> bool:
    outcomes: Counter[str] = Counter()
    for case in cases:
        members = evaluate(case, folder, *options)
        if isinstance(members, str):
            outcome = next((cause for cause in KNOWN_REFUSALS if cause in members), "failed")
        else:
            got = np.concatenate([member.ravel() for member in members.values()])
            same_size = got.size == case.expected.size
            is_right = same_size and np.allclose(got, case.expected, rtol=1e-11, atol=1e-13)
            outcome = "passed" if is_right else "failed"
        if outcome == "failed":
            print(f"FAILED\n{case.text}\ngot {members}\nexpected {case.expected}", file=sys.stderr)
        outcomes[outcome] += 1
    total = outcomes.total()
    passed = outcomes.pop("passed", 0)
    print(f"{name}: {passed} of {total}", *(f"({n}: {cause})" for cause, n in outcomes.items()))
    return total > 0 and "failed" not in outcomes


def gradients() -> Iterable[Case]:
    """The value and its slopes by x and y, which mpmath finds numerically at 30 digits."""
    mpmath.mp.dps = 30
    for expression in smooth_functions():
        function = sp.lambdify([X, Y], expression, "mpmath")
        expected = [
            float(mpmath.diff(function, point, orders))
            for orders in ((0, 0), (1, 0), (0, 1))
            for point in zip(*POINTS.values(), strict=True)
        ]
        yield Case(f"{expression} + 0*x*y", "txt", np.array(expected))


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        passes = [report(f"SymPy {it}", from_sympy(it), folder) for it in SYMPY_PRINTERS]
        for form in ("str", "function", "whole file"):
            passes.append(report(f"CasADi {form}", from_casadi(form), folder))
        passes.append(report("C against g++", against_gcc(folder), folder))
        passes.append(report("gradients against mpmath", gradients(), folder, "--gradient=x,y"))
    return 0 if all(passes) else 1


if __name__ == "__main__":
    sys.exit(main() if len(sys.argv) > 1 else __doc__)
