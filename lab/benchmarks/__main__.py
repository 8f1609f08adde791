"""python -m lab.benchmarks [NAME ...]. Without a name, all run that need no card."""

from __future__ import annotations

import sys

from . import (
    accuracy,
    drift,
    fleet,
    gateway,
    gpu,
    gpu_drift,
    gpu_options,
    gpu_standby,
    gpu_throughput,
    outage,
    prediction,
    prefix_cache,
    router,
    smoke,
    weights,
)

BENCHMARKS = {
    "outage": outage.run,
    "rollback": outage.run_rollback,
    "overlap": outage.run_with_cards,
    "gateway": gateway.run,
    "router": router.run,
    "prefix_cache": prefix_cache.run,
    "accuracy": accuracy.run,
    "fleet": fleet.run,
    "prediction": prediction.run,
    "weights": weights.run,
    "smoke": smoke.run,
    "drift": drift.run,
    "gpu": gpu.run,
    "gpu_standby": gpu_standby.run,
    "gpu_throughput": gpu_throughput.run,
    "gpu_drift": gpu_drift.run,
    "gpu_options": gpu_options.run,
}


def main() -> None:
    names = sys.argv[1:] or [name for name in BENCHMARKS if not name.startswith("gpu")]
    if unknown := set(names) - set(BENCHMARKS):
        raise SystemExit(f"There is no benchmark {', '.join(unknown)}. Use {', '.join(BENCHMARKS)}.")
    for name in names:
        print(f"\n{name}", flush=True)
        BENCHMARKS[name]()


if __name__ == "__main__":
    main()
