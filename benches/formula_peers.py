#!/usr/bin/env python3
"""Time PyTorch and JAX on a gradient, and on the histogram of a formula. Needs a GPU.

    formula_peers.py [gradient] [histogram]

Prints `workload<TAB>peer<TAB>milliseconds`, timed as `peers.py` does.
"""

import sys
from typing import Any

import jax
import jax.numpy as jnp
import torch

from big_expression import lines
from peers import BIG_INPUTS, big_function, once, rand, report


def gradient() -> None:
    """The derivatives of the sum of 300 irregular terms, by each of their 8 arrays."""
    terms = list(lines(300))
    in_torch, _, in_jax = zip(*(rand(1000, 1000) for _ in BIG_INPUTS), strict=True)
    in_torch = tuple(array.requires_grad_() for array in in_torch)

    def eager(function: Any) -> Any:
        return torch.autograd.grad(function(*in_torch).sum(), in_torch)

    torch_function, jax_function = big_function(torch, terms), big_function(jnp, terms)
    compiled = jax.jit(jax.grad(lambda *arrays: jax_function(*arrays).sum(), range(len(in_jax))))
    eager(torch_function)  # The library's own kernels are loaded, as ours are.
    first = {
        "torch_eager": once(lambda: eager(big_function(torch, terms))),
        "jax": once(lambda: compiled(*in_jax)[-1]),
    }
    for peer, milliseconds in first.items():
        print(f"gradient 300 first result\t{peer}\t{milliseconds:.1f}", flush=True)
    report(
        "gradient 300 1000^2",
        torch_eager=lambda: eager(torch_function),
        jax=lambda: compiled(*in_jax)[-1],
    )


def histogram() -> None:
    def mass(module: Any, x: Any, y: Any) -> Any:
        return module.sqrt(2 * x * y * (module.cosh(x - y) - module.cos(3 * x + y)))

    (tx, _, jx), (ty, _, jy) = rand(1 << 28), rand(1 << 28)
    in_torch = torch.compile(lambda x, y: torch.histc(mass(torch, x, y), 256, 0, 3))
    in_jax = jax.jit(lambda x, y: jnp.histogram(mass(jnp, x, y), 256, (0, 3))[0])
    report(
        "fused formula histogram 2^28",
        torch_compile=lambda: in_torch(tx, ty),
        jax=lambda: in_jax(jx, jy),
    )


if __name__ == "__main__":
    groups = {group.__name__: group for group in (gradient, histogram)}
    for name in sys.argv[1:] or groups:
        groups[name]()
