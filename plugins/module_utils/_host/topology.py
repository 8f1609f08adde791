"""How a host's GPUs are wired to each other, from `nvidia-smi topo -m`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import combinations

# Nearest first: NVLink, one PCIe switch, a tree of switches, one host bridge, one NUMA node, across sockets.
DISTANCES = {"NV": 0, "PIX": 1, "PXB": 2, "PHB": 3, "NODE": 4, "SYS": 5}
UNKNOWN = DISTANCES["NODE"]

# For each GPU, its link to every GPU, in the order of their indexes.
Links = Mapping[int, Sequence[str]]


def parse(text: str) -> tuple[dict[int, list[str]], dict[int, int]]:
    """The links, and the NUMA node of each GPU that has one."""
    rows = re.findall(r"^GPU(\d{1,3})\s+(?!GPU|NIC|CPU)(.*)$", re.sub(r"\x1b\[\d*m", "", text), re.MULTILINE)
    columns = [int(index) for index, _rest in rows]  # a lost card has neither a row nor a column
    links, nodes = {}, {}
    for index, rest in rows:
        cells = rest.split()
        by_index = dict(zip(columns, cells))
        links[int(index)] = [by_index.get(other, "") for other in range(max(by_index, default=-1) + 1)]
        numbers = [cell for cell in cells[len(rows) :] if cell[0].isdigit()]
        if len(numbers) > 1 and numbers[1].isdigit():  # the first is the CPU affinity
            nodes[int(index)] = int(numbers[1])
    return links, nodes


def distance(links: Links, one: int, other: int) -> int:
    row = links.get(one, ())
    return DISTANCES.get(row[other].rstrip("0123456789"), UNKNOWN) if other < len(row) else UNKNOWN


def span(links: Links, group: Sequence[int]) -> int:
    """The worst link inside a group, which sets the pace of its all-reduce."""
    return max((distance(links, *pair) for pair in combinations(group, 2)), default=0)


def islands(links: Links, within: str) -> list[list[int]]:
    """The GPUs, grouped by which reach each other over this kind of link or a nearer one."""
    groups: list[list[int]] = []
    for index in sorted(links):
        home = next((group for group in groups if span(links, [*group, index]) <= DISTANCES[within]), None)
        if home:
            home.append(index)
        else:
            groups.append([index])
    return groups


def closest(links: Links, indexes: Sequence[int], size: int) -> list[int]:
    """The best-connected group of this size. Among equals an aligned run, such as 4-7, leaves the others whole."""

    def cost(group: Sequence[int]) -> tuple[int, int, bool]:
        is_aligned = group[0] % size == 0 and group[-1] - group[0] == size - 1
        return span(links, group), sum(distance(links, *pair) for pair in combinations(group, 2)), not is_aligned

    return list(min(combinations(sorted(indexes), size), key=cost))
