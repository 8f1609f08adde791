import time

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._gates.bench import counters, power, prompts, shapes
from ansible_collections.modelops.vllm.plugins.module_utils._gates.bench.baseline import Baseline
from ansible_collections.modelops.vllm.plugins.module_utils._gates.bench.client import Client, rust_client
from ansible_collections.modelops.vllm.plugins.module_utils._gates.bench.judge import Judge
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.gate_settings import gate_settings
from support import DATA, needs_data
from support.samples import point


def verdicts(points, **settings):
    return {each["name"]: each["status"] for each in Judge(**settings).run(points)}


def test_a_point_uses_the_published_definitions():
    assert [point()[name] for name in ("tok_s_user", "tok_s_gpu", "total_tok_s_gpu", "joules_per_token")] == [
        80,
        100,
        300,
        2,
    ]


@pytest.mark.parametrize(
    ("option", "limit", "status"),
    [
        ("min_tok_s_user", 80, "pass"),
        ("min_tok_s_user", 81, "fail"),
        ("min_tok_s_gpu", 101, "fail"),
        ("max_ttft_ms", 90, "pass"),
        ("max_ttft_ms", 89, "fail"),
        ("max_tpot_ms", 12, "fail"),
    ],
)
def test_limits_are_held_against_the_best_point(option, limit, status):
    assert verdicts([point(), point(median_tpot_ms=50, median_ttft_ms=900)], limits={option: limit})[option] == status


def test_one_failed_request_fails_the_gate():
    assert [(each["status"], each["detail"]) for each in Judge().run([point(failed=1)])] == [
        ("fail", "1 of 8 requests failed.")
    ]


@pytest.mark.parametrize("points", [[], [point(tok_s_user=None)]])
def test_a_figure_that_is_missing_does_not_pass_its_limit(points):
    assert verdicts(points, limits={"min_tok_s_user": 1})["min_tok_s_user"] == "fail"


@pytest.mark.parametrize(
    ("new", "old", "status"),
    [
        ({"tok_s_user": 73}, {}, "pass"),
        ({"tok_s_user": 70}, {}, "fail"),
        ({"tok_s": 350}, {}, "fail"),
        ({"tok_s_user": 70, "std_tpot_ms": 2}, {}, "fail"),
        ({"tok_s_user": 70, "spread": 0.15}, {}, "fail"),
        ({"tok_s_user": 70}, {"std_tpot_ms": 2}, "pass"),  # three standard errors are 30%
        ({"tok_s_user": 70}, {"spread": 0.15}, "pass"),
        ({"tok_s_user": 30}, {"std_tpot_ms": 200}, "fail"),
        ({"tok_s_user": 70, "layout": "tp2"}, {}, "warn"),
        ({"tok_s_user": 20}, {"speculative": "mtp", "acceptance_length": 3}, "warn"),
        ({"tok_s_user": 10}, {"speculative": "mtp", "acceptance_length": 3}, "fail"),
        ({"tok_s_user": 70, "other_tokens": 500}, {}, "warn"),
        ({"tok_s_user": 70, "concurrency": 64}, {}, "skipped"),
    ],
)
def test_regression(new, old, status):
    assert verdicts([point(**new)], baseline=Baseline([point(**old)]))["regression"] == status


def test_a_larger_fall_can_be_allowed():
    assert verdicts([point(tok_s_user=70)], baseline=Baseline([point()], max_regression=0.2))["regression"] == "pass"


@pytest.mark.parametrize(
    ("method", "drafts", "length", "status"),
    [
        ("eagle3", 100, 2.6, "pass"),
        ("eagle3", 100, 1.02, "fail"),
        ("mtp", 0, None, "fail"),
        ("ngram", 100, 1.02, "warn"),
        ("mtp", None, None, "warn"),
    ],
)
def test_acceptance(method, drafts, length, status):
    assert verdicts([point(speculative=method, drafts=drafts, acceptance_length=length)])["acceptance"] == status


def test_other_traffic_is_said():
    assert ("traffic" in verdicts([point(other_tokens=3)]), verdicts([point(other_tokens=90)])["traffic"]) == (
        False,
        "warn",
    )


def page(drafts, *by_position):
    lines = [
        f'{counters.BY_POSITION}{{engine="{e}",position="{n}"}} {c}' for e in "01" for n, c in enumerate(by_position)
    ]
    totals = {counters.DRAFTS: drafts, counters.DRAFTED: drafts * 2, counters.ACCEPTED: sum(by_position)}
    return (
        "\n".join(lines + [f'{name}{{engine="{e}"}} {count}.0' for e in "01" for name, count in totals.items()]) + "\n"
    )


def test_acceptance_is_that_of_the_counters_change_over_all_engines():
    changed = counters.change(counters.parse(page(1000, 0, 0)), counters.parse(page(1100, 80, 40)))
    assert (changed["acceptance_length"], changed["acceptance_rate"]) == (2.2, 0.6)
    assert (changed["acceptance_by_position"], changed["preemptions"]) == ([0.8, 0.4], None)


@needs_data
def test_a_real_metrics_page():
    after = counters.parse((DATA / "metrics/cpu-0.32.0-ngram.txt").read_text())
    changed = counters.change(dict.fromkeys(after, 0), after)
    assert [changed[name] for name in ("acceptance_length", "acceptance_by_position", "preemptions")] == [
        4,
        [1, 1, 1],
        0,
    ]


@pytest.mark.parametrize(("second", "joules"), [("250.5", 800), ("[N/A]", None)])
def test_energy_needs_every_card_of_the_server(tmp_path, monkeypatch, second, joules):
    (tmp_path / "nvidia-smi").write_text(
        f"#!/bin/sh\nprintf '0, 999\\n1, 149.5\\n2, {second}\\n'; : > {tmp_path}/ran\n"
    )
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with power.watched([1, 2]) as readings:
        while not (readings if joules else (tmp_path / "ran").exists()):
            time.sleep(0.01)
    assert power.joules([(0, 50), *readings], readings[-1][0] if readings else 9, 2) == joules


def test_numbers_as_people_write_them():
    assert (
        shapes.concurrencies("1, 2,4") == shapes.concurrencies([1, "2", 4]) == shapes.concurrencies("1-4") == [1, 2, 4]
    )
    assert shapes.concurrencies("4..48") == [4, 8, 16, 32, 48]
    assert shapes.lengths("1k/1k, 8K/512") == shapes.lengths(["1k1k", "8192:512"]) == [(1024, 1024), (8192, 512)]


@pytest.mark.parametrize("written", [0, "0-4", "8-2", "many", -1, True, 1.5])
def test_a_concurrency_that_is_none(written):
    with pytest.raises(Refusal, match="is not a concurrency"):
        shapes.concurrencies([written])


def test_a_prompts_file(tmp_path):
    (tmp_path / "a.txt").write_bytes('\ufeffone\r\n\r\n{"two"}\r\n'.encode())
    (tmp_path / "b.jsonl").write_text('{"prompt": "a\\nb"}\n{"text": "c"}\n')
    assert prompts.read(tmp_path / "a.txt") == ["one", '{"two"}']
    assert len(set(prompts.dataset(["same"], 5).splitlines())) == 5
    with pytest.raises(Refusal, match="Line 2 of"):
        prompts.read(tmp_path / "b.jsonl")


@pytest.mark.parametrize("path", ["prompts.txt", "~/prompts.txt", "$HOME/prompts.txt"])
def test_a_profiles_prompts_file_needs_a_full_path(path):
    with pytest.raises(Refusal, match="Give its full path on the hosts"):
        gate_settings("bench", {"prompts_file": path})


def test_the_controllers_variables_stay_out_of_a_prompts_file(monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "secret")
    assert gate_settings("bench", {"prompts_file": "/srv/$HF_TOKEN"})["prompts_file"] == "/srv/$HF_TOKEN"


def test_a_vllm_rs_that_only_serves_is_not_taken_for_the_load_client(tmp_path):
    rust = tmp_path / "lib/python3.12/site-packages/vllm/vllm-rs"
    rust.parent.mkdir(parents=True)
    rust.touch(0o755)

    rust.write_text('#!/bin/sh\n[ "$1" = bench ]\n')
    assert Client(None, tmp_path, "").program() == rust

    rust.write_text('#!/bin/sh\n[ "$1" = serve ]\n')
    rust_client.cache_clear()
    assert Client(None, tmp_path, "").program() == tmp_path / "bin/vllm"
    with pytest.raises(Refusal, match="no vllm-rs with a bench command"):
        Client(None, tmp_path, "", kind="rust").program()
