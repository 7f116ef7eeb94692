#!/usr/bin/env python3
"""Print a sum of N irregular terms over x0..x7, one term a line: big_expression.py N [SEED]."""

import random
import sys

FORMS = [
    "{c}*sin({a}*x{i} + x{j})*x{k}",
    "{c}*cos({a}*x{i})*x{j}",
    "{c}*x{i}*x{j}*x{k}",
    "{c}*exp(-{a}*x{i}*x{j})",
    "{c}*x{i}/({a} + x{j}*x{j})",
    "{c}*sqrt({a} + x{i}*x{i})",
]


def lines(count: int, seed: int = 1) -> list[str]:
    """The terms. `host/cli/big.rs` draws the same ones for `warpwise bench`."""
    rng = random.Random(seed)

    def term() -> str:
        form = FORMS[rng.randrange(len(FORMS))]
        c, a = round(rng.uniform(-1, 1), 5), round(rng.uniform(0.5, 4), 5)
        i, j, k = (rng.randrange(8) for _ in range(3))
        return form.format(c=c, a=a, i=i, j=j, k=k)

    return [term() for _ in range(count)]


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    print(" +\n".join(lines(*map(int, sys.argv[1:]))))
