"""Real lm-eval, on the scripted engine."""

import json
import os
import shlex

import pytest

from lab.drive import put, shell, wait_for

DATA = "/opt/modelops-vllm/cache/lm-eval-data"


@pytest.fixture
def quality(tmp_path):
    rows = [{"prompt": f"{{{{ What }}}} is {n} plus 30?", "answer": n + 30} for n in range(12)]
    (path := tmp_path / "sums.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return {"dataset": str(path)}


def said(run, host):
    return [(each["name"], each["status"]) for each in run.hosts[host.name]["gates"]["quality"]]


def test_only_the_canary_is_asked_and_a_loss_stops_the_rollout(fleet, quality):
    canary, second, _third = fleet.hosts
    fleet.set_fault(canary, "green", "miscounts")
    looked = fleet.run(
        "pivot", canary, model="green", vllm_pivot_quality=quality, options=["--check"], vllm_service_side_by_side=False
    )
    assert "lengthens the canary's outage by" in looked.output, looked

    bad = fleet.run("pivot", canary, second, model="green", vllm_pivot_quality=quality)
    assert (bad.outcomes, said(bad, canary)) == (["rolled back", "staged"], [("dataset", "fail")]), bad
    assert "lost: {{ What }} is 0 plus 30?" in bad.output
    assert "green" not in fleet.story(canary)

    fleet.set_fault(canary, "green", "")
    good = fleet.run("pivot", canary, second, model="green", vllm_pivot_quality=quality)
    assert [said(good, host) for host in (canary, second)] == [[("dataset", "pass")], [("canary", "pass")]], good

    # The host has the questions, whatever became of the controller's file.
    fleet.set_fault(canary, "green", "miscounts")
    os.remove(quality["dataset"])
    evaluated = fleet.run("evaluate", canary)
    assert (evaluated.outcomes, said(evaluated, canary)) == (["failed"], [("dataset", "fail")]), evaluated


def test_a_task_is_read_from_a_copy_of_its_data_and_a_cut_run_goes_on(fleet):
    """The questions are the project's own, in GSM8K's form and under its name."""
    host = fleet.hosts[0]
    rows = "".join(
        f"{json.dumps({'question': f'What is {n} plus 7?', 'answer': f'#### {n + 7}'})}\n" for n in range(12)
    )
    files = [{"split": split, "path": "rows.jsonl"} for split in ("train", "test")]
    card = json.dumps({"configs": [{"config_name": "main", "data_files": files}]})
    put(host, f"{DATA}/openai/gsm8k/README.md", f"---\n{card}\n---\n")
    put(host, f"{DATA}/openai/gsm8k/rows.jsonl", rows)
    given = {"vllm_pivot_quality": {"tasks": ["gsm8k"], "concurrency": 1, "floor": 0.9}}

    fleet.set_fault(host, "blue", "slow")
    cut = fleet.begin("evaluate", host, **given)
    wait_for(
        lambda: shell(host, "grep -hs answered /run/modelops-vllm/work/*.txt || true").startswith(("5 ", "6 ", "7 ")),
        300,
    )
    cut.process.kill()
    shell(host, f"pkill -KILL -u vllm -f {shlex.quote('^/opt/modelops-vllm/cache/lm-eval/')}")
    fleet.set_fault(host, "blue", "miscounts")
    run = fleet.run("evaluate", host, **given)

    # Only the answers from before the cut are right.
    assert 4 / 12 <= run.hosts[host.name]["quality"]["tasks"]["gsm8k"]["accuracy"] <= 8 / 12, run
    assert said(run, host) == [("gsm8k", "skipped"), ("gsm8k floor", "fail")]

    wrong = fleet.run("evaluate", host, vllm_pivot_quality={"tasks": ["gsm9k"]})
    assert "lm-eval has no task 'gsm9k'" in wrong.output
