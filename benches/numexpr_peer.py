#!/usr/bin/env python3
"""Time numexpr on the workloads of `warpwise bench --device cpu 'formula f64'`.

Prints `workload<TAB>numexpr<TAB>milliseconds`: the median of 7 calls after a warm-up, each into a
new array, with a thread for each core. The arrays are float64, because numexpr widens float32 at
the first literal with a point.
"""

import statistics
import time

import numexpr
import numpy as np

from big_expression import lines

FORMULAS = {
    "2*x+y": "2*x0 + x1",
    "polynomial": "((0.25*x0 + 0.75)*x0 - 1.5)*x0**2 - 2*x1**3 + x0*x1/(1.5 + x2)",
    "where": "where(x0 > x1, sqrt(x0**2 + x1**2), abs(x2 - 0.5))",
    "sin cos exp": "sin(x0)**2 + cos(x1)*exp(-x2)",
    # At 100 terms numexpr runs out of registers.
    "50 terms": " + ".join(lines(50)),
}


def main() -> None:
    numexpr.set_num_threads(min(numexpr.detect_number_of_cores(), numexpr.MAX_THREADS))
    rng = np.random.default_rng(1)
    inputs = {f"x{i}": rng.random(1 << 22) for i in range(8)}
    for name, text in FORMULAS.items():
        times = []
        for _ in range(8):
            start = time.perf_counter()
            numexpr.evaluate(text, local_dict=inputs)
            times.append((time.perf_counter() - start) * 1e3)
        print(f"formula f64 {name} 2^22\tnumexpr\t{statistics.median(times[1:]):.4f}", flush=True)


if __name__ == "__main__":
    main()
