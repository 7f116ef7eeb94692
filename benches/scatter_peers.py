#!/usr/bin/env python3
"""Time PyTorch on the row workloads: `index_add_` and `index_select`. Needs a GPU.

Prints `workload<TAB>peer<TAB>milliseconds`, timed as peers.py times the other workloads.
"""

import statistics
import time
from collections.abc import Callable
from functools import partial

import torch

COUNT, WIDTH = 1 << 20, 128


def batch(call: Callable[[], object], repeats: int) -> float:
    """The milliseconds for each of `repeats` back-to-back calls."""
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1e3 / repeats


def report(workload: str, call: Callable[[], object]) -> None:
    """Print the median of 7 batches of about 20 ms, after a warm-up."""
    batch(call, 1)
    repeats = max(1, min(200, int(20 / batch(call, 1))))
    median = statistics.median(batch(call, repeats) for _ in range(7))
    print(f"{workload}\ttorch\t{median:.4f}", flush=True)


def main() -> None:
    values = torch.rand(COUNT, WIDTH, device="cuda")
    for rows in (1 << 12, 1 << 18):
        indices = torch.randint(rows, (COUNT,), device="cuda", dtype=torch.int32)
        table = torch.rand(rows, WIDTH, device="cuda")
        name = f"2^20x{WIDTH} uniform {rows}"
        report(f"scatter_rows {name}", partial(table.index_add_, 0, indices, values))
        report(f"gather_rows {name}", partial(table.index_select, 0, indices))


if __name__ == "__main__":
    main()
