#!/usr/bin/env python3
"""Time PyTorch, CuPy and JAX on the scans, sorts and random numbers. Needs a GPU.

Prints `workload<TAB>peer<TAB>milliseconds`, timed as `peers.py` does. `cub_order.cu` has the
workloads on which CUB is faster than these three.
"""

from functools import partial

import cupy as cp
import jax
import jax.numpy as jnp
import torch

from peers import SIDE, rand, report


def scans() -> None:
    in_torch, in_cupy, in_jax = rand(SIDE, SIDE)
    for axis in (0, 1):
        report(
            f"cumsum f32 16384^2 axis {axis}",
            torch=partial(in_torch.cumsum, axis),
            cupy=partial(in_cupy.cumsum, axis),
            jax=partial(jax.jit(partial(jnp.cumsum, axis=axis)), in_jax),
        )


def short_rows() -> None:
    for name, shape in (("2^21x32", (1 << 21, 32)), ("2^16x1024", (1 << 16, 1024))):
        in_torch, _, in_jax = rand(*shape)
        report(
            f"sort f32 {name}",
            torch=partial(in_torch.sort, stable=True),
            jax=partial(jax.jit(jnp.sort), in_jax),
        )


def random_numbers() -> None:
    count = SIDE * SIDE
    values, generator = torch.empty(count, device="cuda"), cp.random.default_rng(1)
    for name, in_torch, in_cupy in (
        ("uniform", values.uniform_, generator.random),
        ("normal", values.normal_, generator.standard_normal),
    ):
        report(f"random {name} 2^28", torch=in_torch, cupy=partial(in_cupy, count, dtype="f4"))


if __name__ == "__main__":
    scans()
    short_rows()
    random_numbers()
