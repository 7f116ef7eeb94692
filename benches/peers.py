#!/usr/bin/env python3
"""Time PyTorch, CuPy and JAX on the workloads of `warpwise bench`. Needs a GPU.

    peers.py [elementwise] [awkward] [reduce] [scatter]    steady-state times
    peers.py eager                                         first result, with nothing compiled
    peers.py big cupy|jax TERMS                            first result, then steady state

Prints `workload<TAB>peer<TAB>milliseconds`. A time is the median of 7 batches of back-to-back
calls between two synchronisations, on random data that is already on the device.
"""

import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

# Cold caches, and room for three libraries on one card. They read these when imported.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
os.environ["CUDA_CACHE_DISABLE"] = "1"
os.environ["CUPY_CACHE_DIR"] = tempfile.mkdtemp()

import cupy as cp
import jax
import jax.numpy as jnp
import torch

from big_expression import lines

SIDE = 1 << 14
BIG_INPUTS = [f"x{i}" for i in range(8)]
Call = Callable[[], Any]


def once(call: Call, repeats: int = 1) -> float:
    """Milliseconds for each of `repeats` calls."""
    start = time.perf_counter()
    for _ in range(repeats):
        result = call()
    if isinstance(result, jax.Array):
        result.block_until_ready()
    cp.cuda.runtime.deviceSynchronize()
    return (time.perf_counter() - start) * 1e3 / repeats


def report(workload: str, **peers: Call) -> None:
    for peer, call in peers.items():
        once(call)
        single = once(call)
        repeats = max(1, min(200, int(20 / single)))
        batches = [single] if single > 300 else [once(call, repeats) for _ in range(7)]
        print(f"{workload}\t{peer}\t{statistics.median(batches):.5f}", flush=True)


def share(tensor: Any) -> tuple[Any, Any, Any]:
    """The same device memory as a PyTorch, a CuPy and a JAX array."""
    torch.cuda.synchronize()
    return tensor, cp.from_dlpack(tensor), jnp.from_dlpack(tensor)


def draw(*shape: int) -> Any:
    return torch.rand(*shape, device="cuda")


def rand(*shape: int) -> tuple[Any, Any, Any]:
    return share(draw(*shape))


def kernel(inputs: Any, body: str) -> Any:
    return cp.ElementwiseKernel(", ".join(f"float32 {name}" for name in inputs), "float32 z", body)


def series(module: Any, x: Any) -> Any:
    return sum(module.cos(n * x) * module.sin(x) for n in range(1, 37))


def elementwise() -> None:
    (tx, cx, jx), (ty, cy, jy), (tz, cz, _) = (rand(SIDE, SIDE) for _ in range(3))
    (tc, cc, jc), (tr, cr, jr) = rand(SIDE, 1), rand(1, SIDE)
    report("copy 2^28", torch=lambda: tz.copy_(tx))
    k, j = kernel("xy", "z = 2*x + y"), jax.jit(lambda x, y: 2 * x + y)
    report(
        "axpy 2^28",
        torch=lambda: torch.add(ty, tx, alpha=2, out=tz),
        cupy=lambda: k(cx, cy, cz),
        jax=lambda: j(jx, jy),
    )
    k, j = kernel("xcr", "z = x*c + r"), jax.jit(lambda x, c, r: x * c + r)
    report(
        "x*col+row 16384^2",
        torch=lambda: torch.addcmul(tr, tx, tc, out=tz),
        cupy=lambda: k(cx, cc, cr, cz),
        jax=lambda: j(jx, jc, jr),
    )
    j = jax.jit(lambda x, y: x + y.T)
    report(
        "x+y^T 16384^2",
        torch=lambda: torch.add(tx, ty.T, out=tz),
        cupy=lambda: cp.add(cx, cy.T, out=cz),
        jax=lambda: j(jx, jy),
    )
    tx, cx, jx = rand(1000, 1000)
    k = kernel("x", "z = " + " + ".join(f"cos({n}*x)*sin(x)" for n in range(1, 37)))
    j = jax.jit(lambda x: series(jnp, x))
    report(
        "series36 1000^2", torch=lambda: series(torch, tx), cupy=lambda: k(cx), jax=lambda: j(jx)
    )
    tx, cx, _ = rand(1024)
    report("call overhead", torch=lambda: torch.add(tx, tx), cupy=lambda: cp.add(cx, cx))


def awkward() -> None:
    many, odd = 10_000_000, SIDE - 1
    for name, rows, columns in [("10^7x3", many, 3), ("3x10^7", 3, many), ("16383^2", odd, odd)]:
        x, y, z = draw(rows, columns), draw(columns, rows), draw(rows, columns)
        report(f"awkward x+y^T {name}", torch=partial(torch.add, x, y.T, out=z))
        if rows > 3:
            stretch = partial(torch.addcmul, draw(1, columns), x, draw(rows, 1), out=z)
            report(f"awkward x*col+row {name}", torch=stretch)
            for axis in (None, 0, 1):
                report(f"awkward sum {name} axis {axis}", torch=partial(x.sum, axis))
    for name, dtype, scale, length, offset in [
        ("x+y 2^28-1", torch.float32, 1, SIDE**2 - 1, 0),
        ("x[1:]+y 2^28", torch.float32, 1, SIDE**2, 1),
        ("x+y u8 2^28", torch.uint8, 100, SIDE**2, 0),
        ("x[1:]+y u8 2^28", torch.uint8, 100, SIDE**2, 1),
        ("x+y f16 2^28", torch.float16, 1, SIDE**2, 0),
    ]:
        x, y, z = ((draw(n) * scale).to(dtype) for n in (length + offset, length, length))
        report(f"awkward {name}", torch=partial(torch.add, x[offset:], y, out=z))
    x = draw(SIDE, SIDE)
    report("awkward sum u8 16384^2 axis None", torch=(x * 100).to(torch.uint8).sum)
    report("awkward sum f16 16384^2 axis 1", torch=partial(x.half().sum, 1))


def reduce() -> None:
    tx, cx, jx = rand(SIDE, SIDE)
    for axis in (None, 0, 1):
        report(
            f"sum 16384^2 axis {axis}",
            torch=partial(tx.sum, axis),
            cupy=partial(cx.sum, axis),
            jax=partial(jax.jit(partial(jnp.sum, axis=axis)), jx),
        )
    for bins in (256, 4096):
        report(
            f"histogram 2^28 {bins}",
            torch=partial(torch.histc, tx, bins, 0, 1),
            cupy=partial(cp.histogram, cx, bins, (0, 1)),
        )


def indices(pattern: str, count: int, bins: int) -> Any:
    if pattern == "scrambled":  # skewed, with the busy cells far apart
        cells = torch.randperm(bins, device="cuda", dtype=torch.int32)
        return cells[indices("skewed", count, bins).long()]
    if pattern == "skewed":  # log-uniform: about Zipf with exponent 1
        exponents = torch.rand(count, device="cuda", dtype=torch.float64)
        return (((bins + 1) ** exponents).int() - 1).clamp(0, bins - 1)
    drawn = torch.randint(bins, (count,), device="cuda", dtype=torch.int32)
    return drawn.sort().values if pattern == "sorted" else drawn


def scatter() -> None:
    count = 1 << 26
    tv, cv, jv = rand(count)
    cases = [("uniform", 1 << bits) for bits in (0, 8, 12, 16, 20, 24)]
    cases += [(pattern, 1 << 20) for pattern in ("sorted", "skewed", "scrambled")]
    for pattern, bins in cases:
        (ti, ci, ji), (to, co, jo) = share(indices(pattern, count, bins)), rand(bins)
        name, index_add = f"scatter_add 2^26 {pattern} {bins}", partial(to.index_add_, 0, ti, tv)
        report(
            name,
            torch=index_add,
            cupy=partial(cp.add.at, co, ci, cv),
            jax=partial(jax.jit(lambda o, i, v: o.at[i].add(v)), jo, ji, jv),
            torch_bincount=partial(torch.bincount, ti, tv, bins),
        )
        if bins > 1:
            torch.use_deterministic_algorithms(True)
            report(name + " deterministic", torch=index_add)
            torch.use_deterministic_algorithms(False)


def big_function(module: Any, terms: list[str]) -> Any:
    """The sum of `terms` as a Python function, with the maths functions of `module`."""
    scope = {name: getattr(module, name) for name in ("sin", "cos", "exp", "sqrt")}
    body = "".join(f" s = s + {term}\n" for term in terms)
    exec(f"def f({', '.join(BIG_INPUTS)}):\n s = 0\n{body} return s", scope)
    return scope["f"]


def eager() -> None:
    """From a big formula's text to its result, with a launch for each operation."""

    def evaluate(module: Any, terms: list[str], inputs: Any) -> Any:
        return big_function(module, terms)(*inputs)

    ts, cs, _ = zip(*(rand(1000, 1000) for _ in BIG_INPUTS), strict=True)
    for count in (1000, 10000):
        for peer, module, inputs in (("torch_eager", torch, ts), ("cupy_eager", cp, cs)):
            call = partial(evaluate, module, lines(count), inputs)
            once(call)  # This loads the library's own kernels, which no formula changes.
            print(f"big {count} first result\t{peer}\t{once(call):.1f}", flush=True)


def big(peer: str, count: int) -> None:
    _, cs, js = zip(*(rand(1000, 1000) for _ in BIG_INPUTS), strict=True)
    if peer == "cupy":
        steps = (re.sub(r"(\d\.\d+(e-\d+)?|\de-\d+)", r"\1f", line) for line in lines(count))
        body = "float s = 0;" + "".join(f"s += {step};\n" for step in steps) + "z = s;"
        call = partial(kernel(BIG_INPUTS, body), *cs)
    else:
        call = partial(jax.jit(big_function(jnp, lines(count))), *js)
    print(f"big {count} first result\t{peer}\t{once(call):.0f}", flush=True)
    report(f"big {count} 1000^2", **{peer: call})


if __name__ == "__main__":
    if sys.argv[1:2] == ["big"]:
        big(sys.argv[2], int(sys.argv[3]))
    else:
        groups = {group.__name__: group for group in (elementwise, awkward, reduce, scatter, eager)}
        for chosen in sys.argv[1:] or groups:
            groups[chosen]()
