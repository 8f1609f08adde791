"""The long run: PYTHONPATH=tests:playbooks/collections python -m simulation --minutes 20 --seed 1"""

import argparse
import itertools
import time

from .search import search
from .switches import MISHAPS, SWITCHES, at_each_moment

SEQUENCES_A_ROUND = 50
LONGEST = 12


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20, help="the round that is running then is finished")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    deadline, tried = time.monotonic() + 60 * arguments.minutes, []

    moments = sum(1 for switch in SWITCHES.values() for mishap in MISHAPS for _ in at_each_moment(switch, mishap))
    print(f"The promise held in {moments} switches, each with one mishap at another moment.", flush=True)
    for number in itertools.count(arguments.seed << 20):
        tried += search(number, SEQUENCES_A_ROUND, LONGEST)
        if time.monotonic() > deadline:
            break
    print(f"It held in {len(tried)} random sequences with {sum(tried)} operations, from the seed {arguments.seed}.")


if __name__ == "__main__":
    main()
