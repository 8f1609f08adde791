"""Which release each host goes back to."""

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._spec.deployment import Rollout
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired import rollback
from support import builders


def served(name, day, layout="tp1", *, rollout=None, is_undo=False, **serve):
    """Without a rollout, it is as 0.4.0 recorded it."""
    time = f"2026-01-0{day}T00:00:00Z"
    release = builders.release(name, layout=layout, serve=serve)
    return builders.deployment(release, since=time, rollout=Rollout(rollout, time, is_undo) if rollout else None)


def fleet(**hosts):
    return {host: builders.service(builders.record(*each)) for host, each in hosts.items()}


def going_back(**hosts):
    return {host: each.release.name for host, each in rollback.of_last_rollout(fleet(**hosts)).items() if each}


@pytest.fixture(params=["format 1", "format 2"])
def history(request):
    """Newest first. Each letter is a model, which one rollout brought, on the day of its place in the alphabet."""
    has_ids = request.param == "format 2"
    return lambda names, layout="tp1": [
        served(name, "abc".index(name) + 1, layout, rollout=name if has_ids else None) for name in names
    ]


@pytest.mark.parametrize("layout", ["tp1", "tp8"])
def test_a_rollback_leaves_the_hosts_that_a_rollout_never_reached(history, layout):
    assert going_back(canary=history("cba"), other=history("ba", layout)) == {"canary": "b"}
    assert going_back(other=history("ba", layout), canary=history("cba")) == {"canary": "b"}


def test_a_whole_rollout_is_undone_to_what_each_host_had(history):
    assert going_back(one=history("cba"), two=history("ca", "tp8"), new=history("c")) == {"one": "b", "two": "a"}


def test_a_stopped_change_of_an_option_is_undone_only_where_it_arrived():
    canary = [served("b", 3, seed=1), served("b", 2), served("a", 1)]
    assert going_back(canary=canary, other=[served("b", 2, "tp8"), served("a", 1, "tp8")]) == {"canary": "b"}


def test_the_same_switch_made_host_by_host_is_one_rollout():
    one, two = ([served("b", day, rollout=f"run {day}"), served("a", 1)] for day in (2, 3))
    assert going_back(one=one, two=two) == {"one": "a", "two": "a"}


def test_a_second_rollback_changes_nothing(history):
    undone = [served("b", 4, rollout="undo", is_undo=True), *history("ca")]
    assert going_back(canary=undone, other=history("ba", "tp8")) == {}


def test_a_rollback_that_was_stopped_goes_on(history):
    undone = [served("b", 4, rollout="undo", is_undo=True), *history("ca")]
    assert going_back(back=undone, not_yet=history("cba", "tp8")) == {"not_yet": "b"}


def test_a_rollout_after_a_rollback_can_be_undone():
    assert going_back(h=[served("c", 5, rollout="c"), served("a", 4, rollout="undo", is_undo=True)]) == {"h": "a"}


def test_after_a_removal_only_that_is_undone(history):
    assert going_back(removed=[None, *history("ba")], other=history("ba")) == {"removed": "b"}


def test_a_release_is_found_by_its_model_or_its_id(history):
    newest, _middle, oldest = hosts = history("cba")
    for name, meant in (("a", oldest), (oldest.id, oldest), ("c", newest)):
        assert rollback.named(fleet(h=hosts), name) == {"h": meant}


@pytest.mark.parametrize("names", ["", "a"])
def test_a_rollback_to_nothing_is_refused(history, names):
    with pytest.raises(Refusal, match="h has no earlier release"):
        going_back(h=history(names))


def test_a_name_that_one_host_lacks_is_refused_with_what_it_has(history):
    with pytest.raises(Refusal, match=r"two has no release 'a'.*Its earlier ones: b tp1"):
        rollback.named(fleet(one=history("ca"), two=history("cb")), "a")
