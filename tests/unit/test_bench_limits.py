"""What the bench reads is refused past its limits, and nothing that it reads ends in a traceback."""

import contextlib
import json
import os
from pathlib import Path

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._gates.bench import (
    counters,
    measure,
    prompts,
    result,
    shapes,
)
from ansible_collections.modelops.vllm.plugins.module_utils._gates.bench.baseline import Baseline
from ansible_collections.modelops.vllm.plugins.module_utils._gates.bench.judge import Judge
from hypothesis import given
from hypothesis import strategies as st
from support.samples import point

SOUND = {**dict.fromkeys(result.TOTALS, 8), "median_tpot_ms": 12.5, "mean_tpot_ms": 13, "mean_ttft_ms": 90}
ODD = st.none() | st.integers() | st.floats() | st.text(max_size=3) | st.sampled_from([0, 1, 10**60, 1e-320, [], {}])


@pytest.mark.parametrize(
    ("written", "said"),
    [
        (" " * (17 << 20), "larger than 16 MiB"),
        ("[" * 1000, "more than 40 levels"),
        ("[" + "0," * 1_000_000 + "0]", "more than 1,000,000 values"),
        ('{"duration": ' + "9" * 400 + "}", "more than 64 digits"),
        ('{"duration": ', "is not JSON"),
        ("[1]", "no usable num_prompts"),
        (json.dumps({**SOUND, "output_throughput": float("nan")}), "no usable output_throughput"),
        (json.dumps({**SOUND, "completed": 9}), "counts 9 of 8 requests"),
    ],
    ids=lambda text: text[:20],
)
def test_a_result_that_cannot_be_used_is_refused(tmp_path, written, said):
    (tmp_path / "result.json").write_text(written)
    with pytest.raises(Refusal, match=said):
        result.read(tmp_path / "result.json")


def test_a_result_is_read_only_from_a_plain_file(tmp_path):
    (tmp_path / "file").write_text(json.dumps({**SOUND, "p99_itl_ms": float("nan"), "date": "today"}))
    (tmp_path / "link").symlink_to("file")
    os.mkfifo(tmp_path / "pipe")
    assert [result.read(tmp_path / name) for name in ("file", "link", "pipe", "absent")] == [SOUND, None, None, None]


@given(st.dictionaries(st.sampled_from([*SOUND, "std_tpot_ms"]), ODD, max_size=3))
def test_any_result_is_refused_or_judged(edits):
    try:
        figures = result.parse(json.dumps(SOUND | edits).encode())
    except Refusal:
        return
    drafted = {"drafts": 3, "acceptance_length": 2}
    new, old = (measure.to_point(each, point(speculative="mtp"), drafted) for each in (figures, SOUND))
    json.dumps(new, allow_nan=False)
    for first, second in ((new, old), (old, new)):
        assert Judge({"min_tok_s_user": 1}, baseline=Baseline([second])).run([first])[0]["name"] == "requests"


METRICS = [
    *counters.WANTED,
    '{position="0"}',
    '{position="x"}',
    "{",
    "}",
    '"',
    "=",
    " ",
    " 7",
    " +Inf",
    " NaN",
    "9" * 400,
]


@given(st.lists(st.lists(st.sampled_from(METRICS) | st.text(max_size=2), max_size=5).map("".join), max_size=4))
def test_no_line_of_metrics_hides_the_others(lines):
    after = counters.parse("\n".join([*(counters.BY_POSITION + line for line in lines), f"{counters.DRAFTS} 5"]))
    assert counters.change(dict.fromkeys(after, 0), after)["drafts"] >= 5


@given(st.text("0123456789kK/:-., x", max_size=14))
def test_any_setting_is_refused_or_within_the_limits(written):
    with contextlib.suppress(Refusal):
        assert all(0 < tokens <= shapes.MAX_LENGTH for pair in shapes.lengths(written) for tokens in pair)
    with contextlib.suppress(Refusal):
        assert all(0 < users <= shapes.MAX_CONCURRENCY for users in shapes.concurrencies(written))


def test_too_many_points_are_refused():
    settings = {"lengths": [f"{n}/8" for n in range(1, 5001)], "concurrency": list(range(1, 5001))}
    with pytest.raises(Refusal, match="more than 10,000 points"):
        shapes.listed({**settings, "range_ratio": 1, "max_regression": 0.1})


def test_prompts_past_their_limits_are_refused(tmp_path, monkeypatch):
    with pytest.raises(Refusal, match="longer than 16 MiB"):
        prompts.read(Path("/dev/zero"))
    (tmp_path / "deep.jsonl").write_text("[" * 1000)
    with pytest.raises(Refusal, match="more than 40 levels"):
        prompts.read(tmp_path / "deep.jsonl")
    (tmp_path / "many.txt").write_text("a\n" * 11)
    monkeypatch.setattr(prompts, "MAX_LINES", 10)
    with pytest.raises(Refusal, match="or 10 lines"):
        prompts.read(tmp_path / "many.txt")
    monkeypatch.setattr(prompts, "MAX_DATASET_BYTES", 1 << 20)
    with pytest.raises(Refusal, match="more than 1 MiB"):
        prompts.dataset(["a" * 1000], 10**9)
