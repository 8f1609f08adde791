import json
from dataclasses import replace

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base import values
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._engine import github
from ansible_collections.modelops.vllm.plugins.plugin_utils._bisect import listing, report
from ansible_collections.modelops.vllm.plugins.plugin_utils._bisect.search import Failure, Search, Trial
from hypothesis import given
from hypothesis import strategies as st
from support import builds, serving

HISTORY = builds.commits(64)
DRIFT, CRASH = Failure("smoke", ["drift"], ["drift: ```\nit moved"]), Failure("start", ["oom"], [])
BUILD = {"version": "0.1", "packages": ["torch==2"], "command": "vllm serve a/b"}
INNER = st.integers(1, 62)


def searched(first_bad, missing=(), crashing=()):
    """It is written down and read again before each trial, as after an interruption."""
    search = Search(HISTORY, {})
    while candidates := search.candidates():
        number = HISTORY.index(commit := candidates[0])
        failure = CRASH if number in crashing else DRIFT if number >= first_bad else None
        trial = (
            Trial(commit, "no wheel")
            if number in missing
            else Trial(commit, search.verdict_on(failure), failure, BUILD)
        )
        search = Search.from_json(
            json.loads(json.dumps(values.to_json(replace(search, trials=(*search.trials, trial)))))
        )
    return search


@given(st.integers(1, 63), st.sets(INNER, max_size=12))
def test_it_needs_at_most_ten_trials_whichever_wheels_are_missing(first_bad, missing):
    search = searched(first_bad, missing)
    assert sum(each.verdict != "no wheel" for each in search.trials) <= 10
    assert HISTORY[first_bad] in search.span[1:]
    assert {HISTORY.index(each) for each in search.span[1:-1]} <= missing


@given(st.integers(1, 63), st.sets(INNER, max_size=20))
def test_a_build_that_fails_in_another_way_is_never_blamed(first_bad, crashing):
    search = searched(first_bad, crashing=crashing)
    assert HISTORY[first_bad] in search.span[1:]
    assert {HISTORY.index(each) for each in search.span[1:-1]} <= crashing


@pytest.mark.parametrize(("first_bad", "missing", "end"), [(0, (), 0), (64, (), 63), (5, (63,), 63)])
def test_an_end_that_is_not_as_given_stops_it(first_bad, missing, end):
    search = searched(first_bad, missing)
    assert (search.wrong_end.commit, len(search.trials)) == (HISTORY[end], 1 + bool(end))


@pytest.mark.parametrize(
    ("failure", "verdict"),
    [
        (Failure("smoke", ["fact", "drift"], []), "bad"),
        (Failure("smoke", ["tools"], []), "skipped"),
        (Failure("", ["install"], []), "skipped"),
        (Failure("bench", ["regression"], []), "good"),
    ],
)
def test_only_the_bad_ends_fault_counts(failure, verdict):
    assert searched(9).verdict_on(failure) == verdict


def test_the_report_names_every_suspect_and_keeps_text_as_text():
    text = report.markdown(replace(searched(9, missing={8}), subjects={HISTORY[9]: "Fix <b> @you"}), ["No GPU"])
    assert "one of the 2 after" in text
    assert f"{HISTORY[8]}\n" in text
    assert rf"{HISTORY[9]} Fix \<b\> \@you" in text
    assert "\n    drift: ```\n    it moved\n" in text


def test_githubs_pages_are_followed():
    history = builds.commits(260)
    with serving(builds.compare(history)) as api:
        found = github.between(api, "0.35.0", history[-1])
        with pytest.raises(Refusal, match="vllm_pivot_bisect_commits"):
            github.between(api, "nope", history[-1])
    assert ([commit for commit, _subject in found], found[3][1]) == (history, "Change *3*")


@pytest.mark.parametrize("order", [list, reversed])
def test_a_file_lists_them_in_either_order(tmp_path, order):
    (path := tmp_path / "commits").write_text(
        "\ufeff# mine\r\n" + "".join(f"{each} Why\r\n\r\n" for each in order(HISTORY))
    )
    assert listing.read(path, HISTORY[3][:9], HISTORY[5]) == [[each, "Why"] for each in HISTORY[3:6]]


@pytest.mark.parametrize(("text", "said"), [("abc1234 Short", "Line 1"), (HISTORY[5], "no commits that begin")])
def test_a_file_that_cannot_serve_is_refused(tmp_path, text, said):
    (path := tmp_path / "commits").write_text(text)
    with pytest.raises(Refusal, match=said):
        listing.read(path, HISTORY[3], HISTORY[5])
