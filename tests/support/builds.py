"""A local history of vLLM: GitHub's compare API, and a wheel of the scripted engine for most commits."""

import hashlib
from urllib.parse import parse_qs, urlsplit

from lab import wheels
from support.wheel_index import WheelIndex


def commits(count):
    return [hashlib.sha1(b"%d" % number).hexdigest() for number in range(count)]


def compare(history):
    def entry(commit):
        return {"sha": commit, "commit": {"message": f"Change *{history.index(commit)}*\n\nAnd why."}}

    def answer(request):
        good, bad = (end.replace("v0.35.0", history[0]) for end in request.route.rpartition("/")[2].split("..."))
        if not {good, bad} <= set(history):
            return 404, {"message": "Not Found"}
        size, page = (int(parse_qs(urlsplit(request.path).query)[name][0]) for name in ("per_page", "page"))
        between = history[history.index(good) + 1 : history.index(bad) + 1]
        listed = list(map(entry, between[(page - 1) * size : page * size]))
        return {"merge_base_commit": entry(good), "total_commits": len(between), "commits": listed}

    return answer


def index_of(faults, folder):
    """`faults` has each commit's, or None for one without a wheel. A wheel is packed when it is first asked for."""
    index = WheelIndex()

    def pack(route):
        if faults.get(commit := route.split("/")[1]) is not None and (commit, "") not in index.builds:
            wheels.pack_standin(wheel := folder / f"vllm-0.1.dev1+g{commit[:9]}-{wheels.TAG}.whl", [], faults[commit])
            index.builds[commit, ""] = wheel.name, wheel.read_bytes()

    index.on_request = pack
    return index
