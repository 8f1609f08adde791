import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._bench import gate

RESULT = {
    "num_prompts": 8,
    "completed": 8,
    "duration": 2,
    "output_throughput": 400,
    "median_tpot_ms": 12.5,
    "median_ttft_ms": 90,
}


def point(**changes):
    return gate.to_point({**RESULT, **changes}, {"gpus": 4, "concurrency": 8})


def test_a_point_uses_the_published_definitions():
    assert (point()["tok_s_user"], point()["tok_s_gpu"]) == (80, 100)


@pytest.mark.parametrize(
    ("limits", "status"),
    [
        ({"min_tok_s_user": 80}, "pass"),
        ({"min_tok_s_user": 81}, "fail"),
        ({"min_tok_s_gpu": 101}, "fail"),
        ({"max_ttft_ms": 90}, "pass"),
        ({"max_ttft_ms": 89}, "fail"),
    ],
)
def test_limits_are_held_against_the_best_point(limits, status):
    assert gate.judge([point(), point(median_tpot_ms=50, median_ttft_ms=900)], limits)[-1]["status"] == status


def test_one_failed_request_fails_the_gate():
    assert [(each["status"], each["detail"]) for each in gate.judge([point(completed=7)], {})] == [
        ("fail", "1 of 8 requests failed.")
    ]


def test_a_figure_that_is_missing_does_not_pass_its_limit():
    assert gate.judge([point(median_tpot_ms=0)], {"min_tok_s_user": 1})[-1]["status"] == "fail"
