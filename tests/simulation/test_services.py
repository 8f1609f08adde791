"""Several services on a host. The promise also requires that none is stopped or lost for the sake of another."""

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._host import paths

from simulation.switches import Switch, at_each_moment
from simulation.world import World


def declare(world, hosts=None, **services):
    for host in hosts or world.machines:
        entries = {
            name: {"model": f"lab/{it}", "layout": "tp2", "revision": "c" * 40} if it else {"state": "absent"}
            for name, it in services.items()
        }
        world.set(host, services=entries)


def bring_into_line(world, **variables):
    playbook = world.play("pivot", **variables)
    world.settle()
    return playbook


def three_services(hosts=1, gpus=6):
    world = World(hosts, gpus)
    declare(world, default="blue", embed="small", rerank="tiny")
    assert set(bring_into_line(world).by_service.values()) == {"switched"}
    return world


def heard(machine):
    return [
        machine.serves,
        *("+".join(each.model for each in machine.heard_from(name)) for name in ("embed", "rerank")),
    ]


def pids(machine, *services):
    return [each.process.pid for each in machine.engines if each.service in services]


def test_they_get_cards_and_ports_of_their_own_and_outlast_a_reboot():
    with three_services() as world:
        assert sorted(card for each in world[0].engines for card in each.gpus) == list(range(6))
        runs = world.runs
        assert (set(bring_into_line(world).by_service.values()), world.runs) == ({"unchanged"}, runs)
        world.reboot()
        assert heard(world[0]) == ["blue", "small", "tiny"]


@pytest.mark.parametrize("mishap", ["killed job", "power cut", "cut controller", "gateway reload", "full disk"])
@pytest.mark.parametrize("model", ["green", "nonsense"])
def test_one_switches_whatever_happens_and_its_neighbours_are_not_disturbed(model, mishap):
    endings = set()
    for world, playbook in at_each_moment(Switch(three_services, model, {"service": "embed"}), mishap):
        endings.add(tuple(heard(world[0])))
        assert endings <= {("blue", "small", "tiny"), ("blue", "green", "tiny")}, playbook
    assert (("blue", "green", "tiny") in endings) == (model == "green")


@pytest.mark.parametrize("mishap", ["killed job", "power cut", "cut controller", "gateway reload"])
def test_a_new_one_joins_whatever_happens(mishap):
    def serving_blue():
        world = World()
        world.pivot("blue")
        return world

    endings = {
        tuple(heard(world[0]))
        for world, _ in at_each_moment(Switch(serving_blue, "small", {"service": "embed"}), mishap)
    }
    assert ("blue", "small", "") in endings <= {("blue", "small", ""), ("blue", "", "")}


def test_a_neighbour_that_is_down_keeps_its_cards_and_its_port():
    with three_services() as world:
        (embed,) = world[0].heard_from("embed")
        world[0].promise.expect_removal("embed")
        world[0].systemd.stop([embed.unit.name])
        assert world.play("pivot", model="lab/green", revision="c" * 40).by_service == {"h1": "switched"}
        assert world[0].heard[0].at != embed.at
        assert not set(world[0].heard[0].gpus) & set(embed.gpus)


def test_a_failure_stops_only_its_own_service_and_each_has_its_own_canary():
    with World(4, 4) as world:
        declare(world, ["h1", "h2"], default="blue")
        declare(world, ["h3", "h4"], default="blue", embed="nonsense")
        found = bring_into_line(world).by_service
        assert (found.pop("h3/embed"), found.pop("h4/embed"), set(found.values())) == (
            "rolled back",
            "staged",
            {"switched"},
        )


def test_one_that_is_absent_goes_and_makes_room_and_one_that_is_not_declared_stays():
    with three_services() as world:
        before = pids(world[0], "default", "rerank")
        declare(world, default="blue", embed=None, coder="green")
        playbook = bring_into_line(world)
        assert playbook.by_service == {
            "h1/embed": "removed",
            "h1": "unchanged",
            "h1/rerank": "unchanged",
            "h1/coder": "switched",
        }, playbook
        assert (heard(world[0]), pids(world[0], "default", "rerank")) == (["blue", "", "tiny"], before)
        assert [world.status(strict=strict).by_service["h1/rerank"] for strict in (False, True)] == [
            "recorded",
            "differs",
        ]


@pytest.mark.parametrize(
    ("more", "said"),
    [({"coder": "green"}, "6 GPUs cannot hold all its services"), ({"rerank": "small"}, "would both answer to small")],
)
def test_a_clash_is_refused_before_anything_changes(more, said):
    with three_services() as world:
        files = dict(world[0].disk.files)
        declare(world, **{"default": "red", "embed": "small", "rerank": "tiny", **more})
        playbook = world.play("pivot")
        assert (said in repr(playbook), dict(world[0].disk.files)) == (True, files), playbook


def test_a_rollback_undoes_the_services_that_the_last_run_moved():
    with three_services() as world:
        world.pivot("red", service="rerank")
        declare(world, default="green", embed="large", rerank="red")
        bring_into_line(world)
        world.rollback()
        assert heard(world[0]) == ["blue", "small", "red"]
        world.rollback(service="rerank")
        assert heard(world[0]) == ["blue", "small", "tiny"]


def test_the_watchdog_restarts_only_the_one_that_hangs():
    with three_services() as world:
        before, (embed,) = pids(world[0], "default", "rerank"), world[0].heard_from("embed")
        world.kernel.sleep(60)
        embed.fault = "hang"
        world.kernel.sleep(450)
        assert (heard(world[0]), pids(world[0], "default", "rerank")) == (["blue", "small", "tiny"], before)


def test_a_lost_record_and_lost_routes_come_back_for_all():
    with three_services() as world:
        runs = world.runs
        for path in (paths.RECORD, paths.GATEWAY_SERVERS, paths.GATEWAY_NAMES):
            world[0].disk.remove(path)
        world.pivot("small", service="embed")
        assert world.runs == runs
        world.reboot()
        assert heard(world[0]) == ["blue", "small", "tiny"]


def test_a_service_that_no_host_has_is_named():
    with three_services() as world:
        assert "Did you mean 'embed'" in repr(world.status(service="embedd"))


def test_a_model_that_would_stop_chatting_is_refused_while_it_still_serves():
    with three_services() as world:
        before, serve = pids(world[0], "embed"), {"as-if-its-workload-were": "complete"}
        playbook = world.play("pivot", service="embed", extra_serve=serve)
        assert ("has no chat template" in repr(playbook), pids(world[0], "embed")) == (True, before), playbook
        assert bring_into_line(world, service="embed", extra_serve=serve, waive=["same_work"]).outcomes == ["switched"]


@pytest.mark.parametrize(("drained", "outcome"), [({}, "drained"), ({"service": "default"}, "recorded")])
def test_a_new_one_is_drained_if_the_whole_host_is(drained, outcome):
    with World(1, 6) as world:
        declare(world, default="blue", embed="small")
        bring_into_line(world)
        world.care("drain", **drained)
        declare(world, default="blue", embed="small", rerank="tiny")
        bring_into_line(world)
        assert world.status(service="rerank").outcomes == [outcome]
