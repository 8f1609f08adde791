"""python -m benchmarks [NAME ...]. Without a name, all run."""

from __future__ import annotations

import sys

from . import accuracy, fleet, gateway, outage, prediction, smoke, weights

BENCHMARKS = {
    "outage": outage.run,
    "gateway": gateway.run,
    "accuracy": accuracy.run,
    "fleet": fleet.run,
    "prediction": prediction.run,
    "weights": weights.run,
    "smoke": smoke.run,
}


def main() -> None:
    names = sys.argv[1:] or list(BENCHMARKS)
    if unknown := set(names) - set(BENCHMARKS):
        raise SystemExit(f"There is no benchmark {', '.join(unknown)}. Use {', '.join(BENCHMARKS)}.")
    for name in names:
        print(f"\n{name}", flush=True)
        BENCHMARKS[name]()


if __name__ == "__main__":
    main()
