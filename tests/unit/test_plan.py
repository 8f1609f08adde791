"""The plan for a service, from what is desired, recorded and observed."""

from dataclasses import replace

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base import values
from ansible_collections.modelops.vllm.plugins.module_utils._engine import commits
from ansible_collections.modelops.vllm.plugins.module_utils._host.hardware import Hardware
from ansible_collections.modelops.vllm.plugins.module_utils._spec.group import Group, Node
from ansible_collections.modelops.vllm.plugins.module_utils._spec.observed import Health
from ansible_collections.modelops.vllm.plugins.module_utils._spec.record import Applied
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub.repository import is_commit
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired import catalog
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.late_options import finalize_options
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.plan import (
    OLD_UNITS,
    Action,
    Desired,
    Plan,
    Settings,
    plan,
)
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.spec import ServiceSpec
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.wishes import Wishes
from support import builders

SETTINGS = Settings("127.0.0.1", 18100, [], False, dict.fromkeys(("gateway", "watchdog", "host"), "same"))
CARDS = Hardware.parse("8x-b300").gpus
PAIR = Group("pair", (Node("a", "10.0.0.1", "ib0"), Node("b", "10.0.0.2", "ib0")), 0, 29501)


def desired(known, **wishes):
    """Every branch is at the same commit."""
    spec = Wishes({"model": "a/b", "cache_dir": "/hub", **wishes}).spec(builders.observed(gpus=CARDS), known)
    at_commits = (each if is_commit(each.revision) else replace(each, revision="c" * 40) for each in spec.snapshots)
    pinned = commits.pin({"a": values.to_json(replace(spec, snapshots=tuple(at_commits)))}, endpoint=None, token=None)
    return Desired(ServiceSpec.from_json(pinned["a"]), settings=SETTINGS)


def pivoted(chosen_layout="", **wishes):
    """The record after a first pivot. If the layout is open, the fit chooses one."""
    first = desired(builders.record(), engine="0.35.0", **wishes)
    spec = finalize_options(first.spec, chosen_layout or first.spec.layout, "0.35.0", CARDS)
    same = {name: getattr(spec, name) for name in ("layout", "serve", "env", "smoke", "bench")}
    release = builders.release(spec.name, snapshots=tuple(each.snapshot for each in spec.snapshots), **same)
    current = builders.deployment(release, first_port=18100)
    return builders.record(current, applied=Applied(current.id, first.fingerprint, builders.DIGESTS))


USUAL = {"serve": {"seed": 1}, "env": {"A": "1"}}
KNOWN = pivoted(**USUAL)
UNIT = KNOWN.current.replicas[0].unit


def planned(wishes=(), settings=(), service=(), host=(), known=KNOWN, **more):
    wanted = replace(desired(known, **USUAL | dict(wishes)), settings=replace(SETTINGS, **dict(settings)), **more)
    return plan({"default": wanted}, builders.observed(builders.service(known, **dict(service)), **dict(host)))[
        "default"
    ]


def changed(part):
    return {"fingerprint": {**SETTINGS.fingerprint, part: "other"}}


@pytest.mark.parametrize(
    ("wishes", "chosen_layout"),
    [
        *(({"model": name}, "") for name in catalog.entries()),
        ({"model": "minimax-m3", "speculative": "true"}, ""),
        ({"layout": "2xtp4"}, ""),
        ({}, "tp4"),
    ],
    ids=str,
)
def test_a_rerun_that_leaves_the_engine_and_the_revision_unset_has_nothing_to_do(wishes, chosen_layout):
    known = pivoted(chosen_layout, revision="d" * 40, **wishes)
    assert plan({"default": desired(known, **wishes)}, builders.observed(known)) == {"default": Plan()}


@pytest.mark.parametrize(
    "case",
    [
        {},
        {"wishes": {"engine": "0.35.0", "revision": "c" * 40}},
        {"wishes": {"smoke": {"new_reference": True}}},
        {"settings": {"gpus": [0, 1]}},
        {"settings": {"renew_units": True}},
        {"service": {"units": {UNIT: Health.BUSY}}},
    ],
    ids=str,
)
def test_what_is_no_difference(case):
    assert planned(**case) == Plan()


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ({"wishes": {"model": "a/other"}}, "it serves b, and is to serve other"),
        ({"wishes": {"revision": "e" * 40}}, "other weights than a/b at eeeeeeeeeeee"),
        ({"wishes": {"engine": "0.36.0"}}, "the engine 0.35.0, and is to run on 0.36.0"),
        ({"wishes": {"layout": "2xtp1"}}, "the layout tp1, and is to have 2xtp1"),
        ({"wishes": {"serve": {"seed": 2}}}, "other options or variables"),
        ({"wishes": {"serve": {}}}, "other options or variables"),
        ({"wishes": {"env": {"A": "2"}}}, "other options or variables"),
        ({"wishes": {"env": {}}}, "other options or variables"),
        ({"wishes": {"serve": {"seed": 2}}, "known": replace(KNOWN, applied=None)}, "other options or variables"),
        ({"group": PAIR}, "its group has other nodes"),
    ],
)
def test_another_release_is_a_switch(case, reason):
    found = planned(**case)
    assert (found.action, found.needs_new_units) == (Action.SWITCH, False)
    assert reason in found.reasons[0]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"gpus": [4, 5]}, "it runs on the GPUs [0], and may use only [4, 5]"),
        ({"first_port": 19000}, "it has the port 18100, and is to have one from 19000 on"),
        ({"first_port": 18090}, "it has the port 18100, and is to have one from 18090 on"),
        ({"address": "127.0.0.2"}, "it listens on 127.0.0.1, and is to listen on 127.0.0.2"),
    ],
)
def test_another_place_is_a_switch_to_new_units(settings, reason):
    assert planned(settings=settings) == Plan(Action.SWITCH, [reason], needs_new_units=True)


def test_an_older_template_is_reported_and_applied_only_on_request():
    old = {"has_old_units": True}
    assert planned(service=old) == Plan(Action.NONE, [OLD_UNITS])
    assert planned(service=old, settings={"renew_units": True}) == Plan(Action.SWITCH, [OLD_UNITS], [], True)


def test_an_override_is_reported_and_left():
    assert planned(service={"overrides": ["a drop-in"]}) == Plan(Action.NONE, ["a drop-in"])


@pytest.mark.parametrize(
    ("case", "update"),
    [
        ({"host": {"gateway": {"is_key_same": False}}}, "the gateway's key"),
        ({"host": {"digests": {**builders.DIGESTS, "certificate": "renewed"}}}, "the gateway's certificate"),
        ({"wishes": {"smoke": {"drift_limit": 0.5}}}, "the smoke gate's settings"),
        ({"wishes": {"bench": {"min_tok_s_user": 50}}}, "the bench gate's settings"),
        ({"settings": changed("gateway")}, "the gateway's settings"),
        ({"settings": changed("watchdog")}, "the watchdog's timeout"),
    ],
)
def test_a_setting_that_needs_no_restart_is_an_update_and_is_named(case, update):
    assert planned(**case) == Plan(Action.UPDATE, [f"to be updated: {update}"], [update])


@pytest.mark.parametrize("part", ["gateway", "agent", "tools"])
def test_a_file_that_was_changed_on_the_host_is_brought_into_line(part):
    found = planned(host={"digests": {**builders.DIGESTS, part: "edited"}})
    assert (found.action, found.updates, [part in each for each in found.reasons]) == (Action.UPDATE, [], [True])


@pytest.mark.parametrize(
    "case",
    [
        {"known": replace(KNOWN, applied=None)},
        {"known": replace(KNOWN, applied=replace(KNOWN.applied, release="another"))},
        {"settings": changed("host")},
        {"settings": {"is_always_staged": True}},
        {"wishes": {"pins": ["x==1"]}},
        {"host": {"locked_by": "a pivot"}},
        {"host": {"switching": True}},
        {"host": {"missing_packages": ["gcc"], "system": {"packages": ["gcc"]}}},
    ],
)
def test_a_host_is_staged_if_no_look_can_tell_that_it_is_in_line(case):
    assert planned(**case) == Plan(Action.UPDATE)


@pytest.mark.parametrize(
    ("service", "reason"),
    [
        ({"units": {UNIT: Health.HUNG}}, f"{UNIT} hangs"),
        ({"units": {UNIT: Health.LOADING}}, f"{UNIT} is still loading"),
        ({"units": {UNIT: Health.DOWN}, "drift": [f"{UNIT} is not running"]}, f"{UNIT} is not running"),
        ({"drift": ["the gateway does not route to it"]}, "the gateway does not route to it"),
    ],
)
def test_a_service_that_is_not_as_recorded_is_repaired(service, reason):
    assert planned(service=service) == Plan(Action.REPAIR, [reason])


def test_the_greatest_action_wins_and_every_reason_is_kept():
    case = {"service": {"drift": ["edited"]}, "host": {"gateway": {"is_key_same": False}}}
    assert planned(**case).action == Action.REPAIR
    found = planned(wishes={"model": "a/other"}, **case)
    assert (found.action, found.reasons[1:]) == (Action.SWITCH, ["edited", "to be updated: the gateway's key"])


@pytest.mark.parametrize(
    ("wanted", "known", "action", "reasons"),
    [
        (desired(builders.record(), engine="0.35.0"), builders.record(), Action.CREATE, ["it serves nothing"]),
        (Desired(release=builders.release()), builders.record(None, "m"), Action.CREATE, ["it serves nothing"]),
        (Desired(release=builders.release("old")), builders.record("new", "old"), Action.SWITCH, ["go back to old"]),
        (Desired(release=builders.release("old")), builders.record("old", "new"), Action.NONE, []),
        (Desired(is_absent=True), builders.record("m"), Action.REMOVE, ["it serves m tp1"]),
        (Desired(is_absent=True), builders.record(), Action.REMOVE, []),
        (Desired(), builders.record("m"), Action.NONE, []),
        (Desired(), builders.record(), Action.NONE, []),
    ],
)
def test_a_first_pivot_a_rollback_a_removal_and_a_look(wanted, known, action, reasons):
    found = plan({"default": wanted}, builders.observed(known))["default"]
    assert (found.action, len(found.reasons)) == (action, len(reasons))
    assert all(part in reason for part, reason in zip(reasons, found.reasons))


def test_each_service_has_its_own_plan_and_one_that_is_not_desired_stays():
    found = plan({"embed": Desired(release=builders.release())}, builders.observed(KNOWN))
    assert {name: each.action for name, each in found.items()} == {"default": Action.NONE, "embed": Action.CREATE}
