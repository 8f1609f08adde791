"""The day-to-day playbooks, and how much a run prints from a checkout."""

from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

import pytest

from lab.client import ask, session
from lab.drive import gateway, shell, wait_for

SHORT = {"callback": "modelops.vllm.rollout"}


@pytest.mark.journey
def test_a_host_is_drained_pivoted_restarted_and_resumed_and_each_run_fits_a_screen(fleet):
    host, url = fleet.hosts[0], gateway(fleet.hosts[0])
    request = {"model": "default", "prompt": "Hello", "until": "done", "stream": True}
    with ThreadPoolExecutor() as pool, session().post(f"{url}/v1/completions", json=request, stream=True) as reply:
        stream, drain = pool.submit(lambda: reply.text), fleet.begin("drain", host, vllm_pivot_reason="a <new> driver")
        wait_for(lambda: ask(url).status == 503)
        assert drain.process.poll() is None
        fleet.set_fault(host, "blue", "done")
        assert (drain.wait().outcomes, stream.result().endswith("[DONE]\n\n")) == (["drained"], True)
    shell(host, "systemctl restart vllm-gateway")

    switch, same = (fleet.run("pivot", host, model="green", **SHORT) for _run in range(2))
    failure = fleet.run("pivot", host, model="bad", vllm_pivot_env={"STANDIN_FAULT": "nonsense"}, **SHORT)
    logs, restart = fleet.run("logs", host), fleet.run("restart", host)
    assert [session().get(f"{url}/{route}").status_code for route in ("health", "metrics")] == [503, 200]
    resume, history = fleet.run("resume", host), fleet.run("history", host, vllm_pivot_lines=5)

    assert [run.outcomes[0] for run in (switch, same, failure, restart, resume)] == [
        *("switched", "unchanged", "rolled back", "restarted", "resumed")
    ]
    for run, most in ((switch, 40), (same, 12), (failure, 50)):
        assert len(run.output.splitlines()) <= most, run
    assert "does not name Paris" in "".join(failure.output.splitlines()[-4:])
    assert "playbooks/logs.yml" in failure.output.splitlines()[-2]
    assert ("The journal of bad tp8" in logs.output, "Starting vLLM server" in logs.output) == (True, True), logs
    entries = history.hosts[host.name]["history"]
    assert [each["outcome"] for each in entries] == ["drained", "switched", "rolled back", "restarted", "resumed"]
    assert "why: a <new> driver" in history.output
    # The gateway's own restart refuses a connection or two.
    heard = groupby(source for source in fleet.story(host) if source in ("blue", "-", "green"))
    assert [source for source, _same in heard] == ["blue", "-", "green"]
