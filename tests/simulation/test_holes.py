"""The simulation can fail. Each story passes as the code is, and breaks the promise once a fix is taken out."""

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._host import paths
from ansible_collections.modelops.vllm.plugins.module_utils._service import evidence, gateway, placement, unit
from ansible_collections.modelops.vllm.plugins.module_utils._service.store import ServiceStore
from ansible_collections.modelops.vllm.plugins.module_utils._switch.moves import Moves

from simulation.promise import Broken
from simulation.switches import SWITCHES, at_each_moment, serving_blue


def allow_known_ports(monkeypatch):
    free_ports = placement._free_ports
    monkeypatch.setattr(placement, "_free_ports", lambda *given: free_ports(*given[:-1], taken=()))


def flip_routes_first(monkeypatch):
    make_permanent, route_to = Moves.make_permanent, gateway.route_to

    def flip_and_write(moves, deployment):
        route_to(moves.host, deployment)
        make_permanent(moves, deployment)

    monkeypatch.setattr(Moves, "make_permanent", flip_and_write)
    monkeypatch.setattr(gateway, "route_to", lambda host, to: None if to else route_to(host, None))


def trust_the_record(monkeypatch):
    monkeypatch.setattr(evidence, "judge", lambda known, _seen: evidence.Verdict(known))
    monkeypatch.setattr(ServiceStore, "_copy", lambda _store: None)


def leave_the_guard_out(monkeypatch):
    monkeypatch.setattr(unit, "_guards", lambda _deployment: {})


def reload_during_a_switch():
    for _world, _playbook in at_each_moment(SWITCHES["side by side"], "gateway reload"):
        pass


def pivot_while_the_engine_is_down():
    with serving_blue() as world:
        world[0].kill(world[0].engines[0].unit.name)
        world.pivot("nonsense")


def pivot_without_the_record():
    with serving_blue() as world:
        world[0].disk.remove(paths.RECORD)
        world.pivot("nonsense")


def boot_a_changed_engine():
    with serving_blue() as world:
        world[0].rebuild_engine()
        world.reboot()


@pytest.mark.parametrize(
    ("take_fix_out", "story", "finding"),
    [
        (allow_known_ports, pivot_while_the_engine_is_down, "a route leads to vllm-nonsense"),
        (flip_routes_first, reload_during_a_switch, "vllm-blue.* was stopped while it answered|clients hear \\[\\]"),
        (trust_the_record, pivot_without_the_record, "vllm-blue.* was stopped while it answered"),
        (leave_the_guard_out, boot_a_changed_engine, "a route leads to vllm-blue"),
    ],
    ids=["known port", "routes first", "trusted record", "no guard"],
)
def test_an_earlier_hole_is_found(monkeypatch, take_fix_out, story, finding):
    story()
    take_fix_out(monkeypatch)
    with pytest.raises(Broken, match=finding):
        story()
