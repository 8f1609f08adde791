"""What the callback shows, under a clock of the test's own."""

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.checks import check
from ansible_collections.modelops.vllm.plugins.module_utils._spec.deployment import details
from ansible_collections.modelops.vllm.plugins.plugin_utils._report import care_text, gate_table
from ansible_collections.modelops.vllm.plugins.plugin_utils._report.channel import Message
from ansible_collections.modelops.vllm.plugins.plugin_utils._report.console import Console
from support import builders

HOSTS = [f"gpu{number}" for number in range(1, 21)]


class Screen:
    def __init__(self, **console):
        self.time, self.lines, self.in_place = 0, [], []
        self.console = Console(lambda text, _tone: self.lines.extend(text.splitlines()), lambda: self.time, **console)

    def spend(self, hosts, phase, seconds, has_failed=False):
        for host in hosts:
            self.console.enter(host, phase)
        for _second in range(seconds):
            self.time += 1
            self.console.tick()
        for host in hosts:
            self.console.result(host, has_failed=has_failed)


def rows(hosts):
    release = builders.release(engine=builders.engine(version="0.36.1rc1+g4cc0dd4cb"))
    found = details(builders.deployment(release, cards=["NVIDIA B300"], since="2026-12-01T10:00:00Z"))
    points = [{"input_len": 8, "output_len": 8, "concurrency": 1, "tok_s_user": 9, "tok_s_gpu": 9, "median_ttft_ms": 9}]
    speeds = {"points": points, "start_seconds": 2, "before": {"points": points, "start_seconds": 3}}
    return {
        host: builders.attempt(
            host, details=found, gates={"bench": [check("requests", "pass", host)]}, figures=speeds
        ).row
        for host in hosts
    }


def test_twenty_hosts_get_one_line_a_phase_and_then_one_line_each():
    screen = Screen()
    screen.spend(HOSTS, "engine", 3)
    screen.console.enter("gpu1", "skipped entirely")
    screen.console.flush()
    screen.console.is_host_by_host = True
    for host in HOSTS:
        screen.console.take(Message("note", host, "switching from a to b"))
        screen.spend([host], "start", 4)
        screen.spend([host], "smoke", 1, has_failed=host == "gpu20")
        screen.spend([host], "roll back" if host == "gpu20" else "commit", 1)
        screen.console.enter(host, "")

    assert screen.lines[:3] == [
        "  engine      ok        3 s  gpu1, gpu2, gpu3 and 17 more",
        "switching from a to b",
        "  gpu1: start 4 s, smoke 1 s, commit 1 s",
    ]
    assert screen.lines[21:] == ["  gpu20: start 4 s, smoke FAILED after 1 s, roll back 1 s"]
    assert len(gate_table.render(rows(HOSTS)).splitlines()) <= 45


def test_the_gates_within_a_start_get_lines_of_their_own():
    screen = Screen()
    screen.console.enter("gpu1", "start")
    for seconds, gate in ((4, "smoke"), (2, "bench")):
        screen.time += seconds
        screen.console.take(Message("phase", "gpu1", gate))
    screen.spend(["gpu1"], "bench", 3, has_failed=True)
    screen.console.flush()

    assert [line.split()[:3] for line in screen.lines] == [
        ["start", "ok", "4"],
        ["smoke", "ok", "2"],
        ["bench", "FAILED", "3"],
    ]


def test_a_pipe_gets_at_most_a_line_of_progress_a_minute():
    screen = Screen()
    screen.console.enter("a", "model")
    screen.console.take(Message("progress", "a", "fetching: 1 GB of 230 GB, 400 MB/s, 9 min left"))
    screen.spend(["a", "b"], "model", 600)
    assert len(screen.lines) == 10
    assert screen.lines[0] == "  a and 1 more: fetching: 1 GB of 230 GB, 400 MB/s, 9 min left (15 s)"


def test_a_terminal_gets_it_in_place_and_within_its_width():
    screen = Screen(width=30)
    screen.console.show_in_place = screen.in_place.append
    screen.console.take(Message("progress", "a", "x" * 99))
    screen.spend([], "", 100)
    assert (screen.lines, len(screen.in_place), set(map(len, screen.in_place))) == ([], 100, {29})


@pytest.mark.parametrize(("width", "first"), [(None, "host  bench"), (200, "host  bench"), (50, "gpu1: staged")])
def test_a_table_that_does_not_fit_becomes_sentences(width, first):
    screen, hosts = Screen(width=width), rows(["gpu1"])
    screen.console.take(Message("block", "", gate_table.render(hosts), gate_table.render(hosts, is_narrow=True)))

    assert screen.lines[1].startswith(first)
    assert max(map(len, screen.lines)) <= (width or 200)
    assert all(
        each in " ".join(screen.lines) for each in ("0.36.1rc1+g4cc0dd4cb", "cccccccccccc", "B300", "2026-12-01")
    )


def test_nobodys_text_steers_the_terminal():
    screen, text = Screen(), "a\x1b[2Jb\rc"
    screen.console.say(text)
    entry = dict.fromkeys(("time", "who", "command", "outcome", "reason", "change", "detail"), text)
    log = {"of": text, "lines": [text], "reason": text, "diagnosis": {"kind": None}}
    shown = [
        *screen.lines,
        care_text.history({"a": {"history": [{**entry, "time": ""}]}}),
        care_text.logs({"a": {"logs": log}}),
    ]
    assert not {"\x1b", "\r"} & set("".join(shown))
