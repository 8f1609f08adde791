"""A release, written as a profile and read back."""

import pytest
import yaml
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._host.hardware import Hardware
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired import catalog, profile
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.wishes import Wishes
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout import exporting, planning
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout.attempt import Command, Outcome
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout.run import Run
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import builders

BUILD, COMMIT = "a" * 40, "c" * 40
HASHES = {"vllm": ["0" * 64], "torch": ["1" * 64, "2" * 64]}
LOCK = {
    "build": BUILD,
    "variant": "cu130",
    "packages": ["torch==2.9.0+cu130", f"x @ git+https://h/x@{COMMIT}"],
    "hashes": HASHES,
}
BARE = builders.observed(gpus=Hardware.parse("8x-b300").gpus)


def spec(host=BARE, **variables):
    return Wishes(variables).spec(host, host.services["default"].record)


def serving(release=None, **found):
    release = release or builders.released(spec(model="minimax-m3"), BUILD, COMMIT)
    return builders.service(builders.record(builders.deployment(release)), **{"lock": LOCK, **found})


def export(path, service, call=None, check_mode=False):
    variables = {"export_file": str(path), "index": "https://index", "package_index": "", "wheelhouse": ""}
    run = Run("a", {}, lambda _role: variables, call, None, {}, ["a"], check_mode)
    return exporting.export(run, builders.attempt(seen=service, command=Command.EXPORT, next="export"))


def had_again(release, path, pins=()):
    assert export(path, serving(release, pins=list(pins))).outcome == Outcome.EXPORTED
    again = spec(model=str(path))
    assert (again.engine.source, again.engine.lock, again.engine.pins) == (BUILD, LOCK, list(pins))
    assert {each.revision for each in again.snapshots} == {COMMIT}
    return builders.released(again, BUILD, COMMIT)


@pytest.mark.parametrize("model", sorted(catalog.entries()))
def test_each_profile_of_the_catalog_comes_back_with_the_same_id_and_gates(model, tmp_path):
    speculates = bool(catalog.find(model).settings.speculative)
    wanted = spec(model=model, speculative=speculates, layout="2xtp4", bench={"min_tok_s_user": 9})
    release = builders.released(wanted, BUILD, COMMIT)

    again = had_again(release, tmp_path / "Any Name.yml", wanted.engine.pins)

    assert (again.id, again.smoke, again.bench) == (release.id, release.smoke, release.bench)


AWKWARD = st.sampled_from(
    ["1e3", "1.10", "0123", "off", "null", "~", "<<", "{{ x }}", "a: b", " # c", "", "\x85", "é\n"]
)
VALUES = st.recursive(
    AWKWARD | st.booleans() | st.integers(-9, 10**12) | st.floats(1e-9, 1e20),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(AWKWARD, inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(value=VALUES, text=AWKWARD)
def test_any_value_comes_back_as_it_was(tmp_path, value, text):
    release = builders.released(spec(model="a/b", extra_serve={"x": value}, env={"A": text}), BUILD, COMMIT)
    assert had_again(release, tmp_path / "x.yml").id == release.id


def test_a_lock_leaves_nothing_to_an_earlier_run_and_gives_way_to_another_engine(tmp_path):
    export(path := tmp_path / "x.yml", serving())
    since = builders.released(spec(model=str(path), layout="tp4"), BUILD, COMMIT)
    host = builders.observed(serving(since), gpus=BARE.gpus)

    assert (spec(host, model=str(path)).layout, spec(host, engine="nightly").layout) == ("tp8", "tp4")
    assert spec(model=str(path), engine="nightly").engine.lock is None
    with pytest.raises(Refusal, match="changes the packages that the profile has locked"):
        spec(model=str(path), pins=["torch==3"])


def test_the_choices_in_an_export_outlast_a_return_to_the_plain_profile(tmp_path):
    chosen = builders.released(spec(model="minimax-m3", layout="2xtp4", speculative=True), BUILD, COMMIT)
    host = builders.observed(serving(had_again(chosen, tmp_path / "x.yml")), gpus=BARE.gpus)

    found = spec(host, model="minimax-m3")

    assert (found.layout, "speculative-config" in found.serve) == ("2xtp4", True)


def test_a_profiles_nightly_is_taken_once(tmp_path):
    (path := tmp_path / "m.yml").write_text("repo: a/b\nengine: nightly")
    first = spec(builders.observed(serving()), model=str(path))
    second = spec(builders.observed(serving(builders.released(first, BUILD, COMMIT))), model=str(path))
    assert (first.engine.source, second.engine.source) == ("nightly", f"/engines/{BUILD}")


@pytest.mark.parametrize(
    ("service", "name", "said"),
    [
        (serving(lock=None), "x.yml", "did not install"),
        (serving(drift=["a file was edited"]), "x.yml", "a file was edited"),
        (serving(builders.release(env={"MY": "********"})), "x.yml", "holds a secret"),
        (serving(), "x.txt", "End vllm_pivot_export_file with .yml"),
        (serving(), "mine.yml", "is no earlier export"),
    ],
)
def test_what_could_not_be_had_again_or_would_be_lost_is_refused(service, name, said, tmp_path):
    (tmp_path / "mine.yml").write_text("repo: a/b")

    attempt = export(tmp_path / name, service)

    assert (attempt.outcome, said in attempt.notes[-1]) == (Outcome.REFUSED, True), attempt.notes
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("mine.yml", "repo: a/b")]


def test_check_mode_writes_nothing(tmp_path):
    assert export(tmp_path, serving(), check_mode=True).outcome == Outcome.WOULD_EXPORT
    assert list(tmp_path.iterdir()) == []


def test_an_engine_without_hashes_has_them_looked_up(tmp_path):
    attempt = export(tmp_path / "x.yml", serving(lock={**LOCK, "hashes": {}}), lambda *_arguments: {"lock": LOCK})
    assert (profile.read(tmp_path / "x.yml").lock, attempt.notes[-1]) == (LOCK, exporting.LOOKED_UP)


def test_hosts_with_different_releases_are_not_exported_as_one():
    def planned(*services):
        attempts = [builders.attempt(name, seen=each, command=Command.EXPORT) for name, each in zip("abc", services)]
        run = Run("a", {}, lambda _role: {"service": ""}, None, builders.fleet(*attempts).get, {}, list("abc"))
        return list(planning.plan_fleet(run, attempts[0]).values())

    assert [each.next for each in planned(builders.service(), serving(), serving())] == ["", "export", ""]
    assert "different releases" in planned(serving(), serving(builders.release()))[0].notes[-1]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"engine": None}, "the profile's `engine` must name"),
        ({"engine": "nightly"}, "the profile's `engine` must name"),
        ({"lock": {"packages": ["torch==1"]}}, "vLLM's own hash"),
        ({"lock": {"packages": ["--index-url https://elsewhere"]}}, "is not a package"),
        ({"lock": {"packages": ["torch>=1"]}}, "is not a package"),
        ({"lock": {"packages": ["x @ https://me:secret@h/x.whl"]}}, "holds a login"),
        ({"lock": {"pakages": []}}, "not a known key"),
        ({"name": ["a"]}, "Write one line"),
        ({"max_model_len": 8192}, "Put `max-model-len` under serve"),
        ({"tp": 4}, "layout: tp4"),
    ],
)
def test_a_profile_that_was_edited_wrongly_is_refused(change, said, tmp_path):
    export(path := tmp_path / "x.yml", serving())
    with pytest.raises(Refusal, match=said):
        profile.parse({**yaml.safe_load(path.read_text()), **change})


def test_an_export_that_windows_has_saved_reads_the_same(tmp_path):
    export(path := tmp_path / "x.yml", serving())
    before = profile.read(path)
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert profile.read(path) == before
    assert export(path, serving()).outcome == Outcome.EXPORTED
