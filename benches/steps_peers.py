#!/usr/bin/env python3
"""Time PyTorch, CuPy and JAX on the workloads of `benches/textbook`'s `steps`. Needs a GPU.

Prints `workload<TAB>peer<TAB>milliseconds`, timed as `peers.py` does.
"""

from functools import partial
from typing import Any

import cupy as cp
import jax
import jax.numpy as jnp
import torch

from peers import rand, report

STEPS = 100


def summed(term: str) -> Any:
    """CuPy's fused sum of `term` over two arrays."""
    return cp.ReductionKernel("float32 x, float32 y", "float32 z", term, "a + b", "z = a", "0")


def squared_error(x: Any, y: Any) -> Any:
    return ((x - y) * (x - y)).sum()


def gauss(x: Any, y: Any) -> Any:
    return (-50 * (x - y) * (x - y)).exp().sum(1)


def sums() -> None:
    ts, _, js = zip(rand(1 << 28), rand(1 << 28), strict=True)
    report(
        "fused sum of squares 2^28",
        torch_compile=partial(torch.compile(squared_error), *ts),
        jax=partial(jax.jit(squared_error), *js),
    )
    # JAX takes minutes to compile the next one, and CuPy takes 211 ms for the last.
    ts, cs, _ = zip(rand(1 << 15, 1), rand(1, 1 << 15), strict=True)
    report(
        "fused pairwise sum 32768^2",
        torch_compile=partial(torch.compile(gauss), *ts),
        cupy=partial(summed("exp(-50 * (x - y) * (x - y))"), *cs, axis=1),
    )


def step(module: Any, x: Any, r: Any, p: Any, rr: Any) -> tuple[Any, Any, Any, Any]:
    """Conjugate gradients for the Helmholtz operator on a periodic cube."""
    q = 6.001 * p
    for axis in range(3):
        q = q - module.roll(p, 1, axis) - module.roll(p, -1, axis)
    alpha = rr / (p * q).sum()
    r = r - alpha * q
    next_rr = (r * r).sum()
    return x + alpha * p, r, r + next_rr / rr * p, next_rr


def start(right_side: Any) -> tuple[Any, Any, Any, Any]:
    return 0 * right_side, right_side, 1 * right_side, (right_side * right_side).sum()


def solve_in_torch(compiled_step: Any, right_side: Any) -> Any:
    state = start(right_side)
    for _ in range(STEPS):
        state = compiled_step(*state)
    return state[0]


def solve_in_jax(right_side: Any) -> Any:
    return jax.lax.fori_loop(0, STEPS, lambda _, state: step(jnp, *state), start(right_side))[0]


def solvers() -> None:
    for side in (64, 256):
        tb, _, jb = rand(side, side, side)
        solve = partial(solve_in_torch, torch.compile(partial(step, torch), dynamic=False), tb)
        solve()  # Compiling must not be captured.
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            solve()
        in_jax = partial(jax.jit(solve_in_jax), jb)
        report(f"cg 100 steps {side}^3", torch_compile=solve, torch_graph=graph.replay, jax=in_jax)


def transfers() -> None:
    tx, cx, _ = rand(1 << 28)
    host = tx.cpu()
    array, pinned = host.numpy(), host.pin_memory()
    to_cupy, to_jax = partial(cp.asarray, array), partial(jax.device_put, array)
    report("upload 1 GiB", torch=host.cuda, cupy=to_cupy, jax=to_jax)
    report("download 1 GiB", torch=tx.cpu, cupy=cx.get)
    report("upload 1 GiB pinned", torch=partial(tx.copy_, pinned))
    report("download 1 GiB pinned", torch=partial(pinned.copy_, tx))


if __name__ == "__main__":
    sums()
    solvers()
    transfers()
