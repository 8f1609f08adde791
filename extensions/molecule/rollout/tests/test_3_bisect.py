import contextlib
import re

import pytest
from support import builds, serving

from lab.drive import record, shell, wait_for

HISTORY = builds.commits(64)
ENGINES = "ls /opt/modelops-vllm/engines"


@contextlib.contextmanager
def published(faults, folder):
    with serving(builds.index_of(faults, folder)) as index, serving(builds.compare(HISTORY)) as api:
        own = {"vllm_pivot_bisect_api": api, "vllm_pivot_bisect_file": str(folder / "report.md")}
        yield {"vllm_engine_index": index, "vllm_engine_kernels": "never", **own}


def tried(output):
    return re.findall(r"\] ([0-9a-f]{12}) is (?:good|bad|skipped)", output)


def test_it_names_the_commit_within_ten_trials_although_it_is_killed_halfway(fleet, tmp_path):
    host = fleet.hosts[0]
    faults = {commit: "drifted" * (number >= 41) for number, commit in enumerate(HISTORY)}
    faults |= dict.fromkeys(HISTORY[number] for number in (5, 31, 32, 33, 47, 50)) | {HISTORY[48]: "crash"}
    before = record(host)["current"]["id"], shell(host, ENGINES)

    with published(faults, tmp_path) as given:
        cut = fleet.begin("bisect", host, good="0.35.0", bad=HISTORY[-1], **given)
        wait_for(lambda: len(tried(cut.output)) >= 4 or cut.process.poll() is not None, 600)
        assert len(shell(host, ENGINES).split()) <= len(before[1].split()) + 2
        cut.process.kill()
        first = cut.wait()
        assert len(tried(first.output)) == 4, first
        wait_for(lambda: fleet.story(host)[-1] == "blue")
        fleet.wait_until(host, "! test -e /run/modelops-vllm/switch.json")
        run = fleet.run("bisect", host, good="0.35.0", bad=HISTORY[-1], **given)

    assert (run.outcomes, run.hosts[host.name].get("suspects")) == (["bisected"], [HISTORY[41]]), run
    trials = tried(first.output) + tried(run.output)
    assert len(set(trials)) == len(trials) <= 9
    assert (record(host)["current"]["id"], shell(host, ENGINES)) == before
    assert fleet.story(host) == ["blue", "-", "blue", "-", "blue"]
    report = (tmp_path / "report.md").read_text()
    print(len(trials), report)
    for part in (rf"{HISTORY[41]} Change \*41\*", "no rounding noise", "vllm serve HuggingFaceTB/", "0.1.dev1+g"):
        assert part in report
    assert host.name not in report


@pytest.mark.journey
@pytest.mark.parametrize("fault", ["drifted", "crash"])
def test_it_tells_a_build_that_drifts_or_does_not_start_from_the_one_before(fleet, tmp_path, fault):
    host, commits = fleet.hosts[0], HISTORY[:3]
    (listed := tmp_path / "commits").write_text("\n".join(commits))

    with published(dict(zip(commits, ["", "", fault])), tmp_path) as given:
        run = fleet.run("bisect", host, good=commits[0], bad=commits[2], vllm_pivot_bisect_commits=str(listed), **given)

    assert (run.outcomes, run.hosts[host.name].get("suspects")) == (["bisected"], [commits[2]]), run


def test_it_finds_a_slow_build_from_a_file_of_commits(fleet, tmp_path):
    host, history = fleet.hosts[0], HISTORY[:4]
    (listed := tmp_path / "commits").write_text("\n".join(reversed(history)))

    with published(dict(zip(history, ["", "", "slow", "slow"])), tmp_path) as given:
        given |= {"vllm_pivot_bisect_commits": str(listed), "vllm_pivot_bisect_gate": "bench"}
        assert "on one host" in fleet.run("bisect", good=history[0], bad=history[3], **given).output
        same = fleet.run("bisect", host, good=history[0], bad=history[1], **given)
        run = fleet.run("bisect", host, good=history[0][:8], bad=history[3][:8], **given)

    assert (same.outcomes, "so there is nothing to find" in same.output) == (["failed"], True), same
    assert run.hosts[host.name].get("suspects") == [history[2]], run
