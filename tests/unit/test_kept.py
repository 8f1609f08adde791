"""Unset means keep: for a host that serves, from its record, and for a new one, from the rest of the fleet."""

from dataclasses import replace

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._host.hardware import Hardware
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired import differences
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.wishes import Wishes
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout import splits, status
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout.attempt import Outcome
from support import builders

OLD, NEW = "a" * 40, "b" * 40
B300, RTX = (Hardware.parse(f"8x-{card}").gpus for card in ("b300", "rtx-pro-6000"))


def lock(commit, *packages):
    return {"build": commit, "variant": "", "packages": list(packages), "hashes": {"vllm": ["0" * 64]}}


def spec(host=None, others=None, **given):
    host = host or builders.observed(gpus=B300)
    return Wishes(given).spec(host, host.services["default"].record, 1, others)


def serving(host=None, build=OLD, commit=OLD, gpus=B300, since="2026-12-01", is_old=False, **given):
    """The host after a pivot with these variables."""
    release = builders.released(
        spec(host or builders.observed(gpus=gpus), **{"model": "minimax-m3", **given}), build, commit
    )
    current = builders.deployment(replace(release, request=None) if is_old else release, since=since)
    return builders.observed(builders.service(builders.record(current), lock=lock(build)), gpus=gpus)


def shape(found):
    return found.layout, "speculative-config" in found.serve


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize("model", ["minimax-m3", ""])
def test_a_new_engine_keeps_the_layout_and_the_speculation(model, is_old):
    host = serving(layout="2xtp4", speculative=True, is_old=is_old)
    found, release = spec(host, model=model, engine="nightly"), host.services["default"].record.current.release

    assert (shape(found), found.engine.source) == (("2xtp4", True), "nightly")
    assert [each.revision for each in found.snapshots] == [OLD, OLD]
    assert builders.released(found, OLD, OLD).id == release.id


def test_auto_goes_back_to_the_profiles_and_stays_there():
    host = serving(layout="2xtp4", speculative=True)

    assert shape(spec(host, layout="auto")) == ("tp8", True)
    assert shape(spec(host, model="minimax-m3", speculative="AUTO")) == ("2xtp4", False)
    assert shape(spec(serving(host, layout="auto", speculative="auto"), model="minimax-m3")) == ("tp8", False)


def test_auto_lets_the_fit_choose_anew_and_only_once():
    host = serving(model="qwen3.8-27b", layout="tp2")
    assert spec(host, model="qwen3.8-27b", layout="auto").current_layout is None
    assert spec(serving(host, model="qwen3.8-27b", layout="auto"), layout="auto").current_layout == "tp1"


def test_another_model_keeps_nothing_and_an_edited_profile_is_followed(tmp_path):
    assert shape(spec(serving(layout="2xtp4", speculative=True), model="kimi-k2.5")) == ("tp8", False)

    (path := tmp_path / "m.yml").write_text("repo: a/b\nlayout: tp2")
    host = serving(model=str(path))
    path.write_text("repo: a/b\nlayout: tp4")
    assert (spec(host, model=str(path)).layout, spec(host, engine="nightly").layout) == ("tp4", "tp2")


def test_without_a_model_every_option_stays_and_the_drift_check_is_not_turned_off_again():
    given = {"extra_serve": {"seed": 1}, "env": {"A": "1"}, "smoke": {"new_reference": True}}
    found = spec(serving(**given), engine="nightly", extra_serve={"max-num-seqs": 8})

    assert (found.serve["seed"], found.serve["max-num-seqs"], found.env["A"]) == (1, 8, "1")
    assert found.smoke["new_reference"] is False


def test_options_that_name_a_size_or_a_draft_beat_what_is_kept():
    host = serving(layout="2xtp4", speculative=False)
    assert spec(host, model="minimax-m3", extra_serve={"speculative-config": {"method": "ngram"}}).serve[
        "speculative-config"
    ]
    assert spec(serving(model="a/b", layout="tp4"), model="a/b", serve={"tensor-parallel-size": 2}).layout == "tp2"


@pytest.mark.parametrize(
    ("host", "given", "said"),
    [
        (None, {"engine": "nightly"}, "No model was named"),
        (serving(), {}, "No model was named"),
        (serving(is_old=True), {"layout": "auto"}, "Give model= too"),
    ],
)
def test_what_cannot_be_kept_is_refused(host, given, said):
    with pytest.raises(Refusal, match=said):
        spec(host, **given)


@pytest.mark.parametrize("given", [{"model": "minimax-m3"}, {"revision": OLD}])
def test_a_new_host_gets_what_its_kind_serves(given):
    fleet = {"rtx": serving(build=NEW, commit=NEW, gpus=RTX), "b300": serving(layout="2xtp4", speculative=True)}

    found = spec(others=fleet, **given)

    assert (found.engine.source, found.engine.lock, shape(found)) == (OLD, lock(OLD), ("2xtp4", True))
    assert [each.revision for each in found.snapshots] == [OLD, OLD]
    assert "takes the engine that b300 has" in found.taken_over


def test_it_follows_the_majority_and_never_a_lone_canary():
    old, new = serving(), serving(build=NEW, commit=NEW, since="2026-12-02")

    def taken(*hosts):
        found = spec(others=dict(zip("abc", hosts)), model="minimax-m3")
        return found.engine.source, found.snapshots[0].revision

    assert (taken(new, old), taken(old, new, new)) == ((OLD, OLD), (NEW, NEW))


def test_it_takes_from_other_kinds_only_what_suits_it():
    other_cards = spec(others={"a": serving(gpus=RTX, layout="2xtp4")}, model="minimax-m3")
    other_system = spec(others={"a": replace(serving(), machine="aarch64")}, model="minimax-m3")
    other_pins = spec(others={"a": serving()}, model="minimax-m3", pins=["transformers==9"])

    assert (other_cards.engine.lock, other_cards.layout) == (lock(OLD), "tp8")
    assert (other_system.engine.source, other_system.snapshots[0].revision) == ("nightly", OLD)
    assert (other_pins.engine.source, other_pins.engine.lock) == (OLD, None)


def test_what_is_asked_for_beats_the_fleet():
    found = spec(others={"a": serving()}, model="minimax-m3", engine="nightly", revision="main")
    assert (found.engine.source, found.engine.lock, found.snapshots[0].revision) == ("nightly", None, "main")


def test_a_host_that_serves_looks_to_the_others_only_for_a_new_repository():
    host = serving(model="kimi-k2.5")
    known = host.services["default"].record

    assert [Wishes({"model": each}).looks_to_others(host, known, 1) for each in ("kimi-k2.5", "minimax-m3")] == [
        False,
        True,
    ]
    found = spec(host, {"a": serving(build=NEW, commit=NEW)}, model="minimax-m3")
    assert (found.engine.source, found.snapshots[0].revision) == (f"/engines/{OLD}", NEW)


def rows(*hosts, strict=False, **wants):
    usual = {"strict": strict, "asked": {}, "shape": [], "group": "", "gpus": []}
    fleet = builders.fleet(
        *(builders.attempt(name, seen=host, wants={**usual, **wants.get(name, {})}) for name, host in zip("abc", hosts))
    )
    return [(status.row(each, fleet).outcome, splits.of(each, fleet)) for each in fleet.values()]


@pytest.mark.parametrize("other", [{"build": NEW}, {"commit": NEW}, {"layout": "tp4"}, {"speculative": True}])
def test_status_names_a_split_and_a_strict_one_fails(other):
    hosts = serving(), serving(**other), serving()
    (outcome, split), *_rest = rows(*hosts)

    assert outcome == Outcome.RECORDED
    assert split.text.startswith(
        f"the fleet is split: a, c with minimax-m3 tp8 at {OLD[:12]}, on the engine {OLD}; b with"
    )
    assert [outcome for outcome, _split in rows(*hosts, strict=True)] == [Outcome.DIFFERS] * 3


def test_what_may_be_meant_is_no_split_or_fails_nothing():
    assert [split for _outcome, split in rows(serving(), serving(), serving(build=NEW, gpus=RTX))] == [None] * 3
    assert rows(serving(), serving(layout="tp4"), b={"shape": ["tp4"]})[0][1] is None
    outcome, split = rows(serving(), serving(model="kimi-k2.5"), strict=True)[0]
    assert (outcome, "b with kimi-k2.5" in split.text) == (Outcome.RECORDED, True)


def test_the_differences_are_a_line_each():
    old, new = (
        host.services["default"].record.current.release
        for host in (serving(env={"A": "1"}), serving(build=NEW, commit=NEW, layout="2xtp4", extra_serve={"seed": 0}))
    )
    minor = [f"small{number}==%s" for number in range(9)]
    locks = (lock(OLD, f"torch=={n}", "numpy==2", *(each % n for each in minor)) for n in (1, 2))

    assert differences.between(old, new, *locks) == [
        f"engine: vLLM 0.35.0 ({OLD}) -> vLLM 0.35.0 ({NEW})",
        "package torch: 1 -> 2",
        "9 other packages change",
        f"commit: MiniMaxAI/MiniMax-M3-MXFP8 at {OLD[:12]} -> MiniMaxAI/MiniMax-M3-MXFP8 at {NEW[:12]}",
        "layout: tp8 -> 2xtp4",
        "seed: unset -> 0",
        "A: 1 -> unset",
    ]
    assert differences.between(old, old, None, None) == []
