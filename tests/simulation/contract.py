"""What the simulation assumes of systemd and HAProxy.

test_contract.py runs these on a simulated host, and the molecule scenario `contract` on a real one. Each provides
`host`, with the gateway's unit and settings installed, and `address`, on which that host may listen.
"""

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._host import paths
from ansible_collections.modelops.vllm.plugins.module_utils._host.haproxy import UNIT as GATEWAY
from ansible_collections.modelops.vllm.plugins.module_utils._host.systemd import boot_link, quote_argument
from ansible_collections.modelops.vllm.plugins.module_utils._service import gateway, unit
from ansible_collections.modelops.vllm.plugins.module_utils._spec.deployment import Deployment, Replica
from ansible_collections.modelops.vllm.plugins.module_utils._spec.release import Release

ONE, TWO, TIMER = "contract-one.service", "contract-two.service", "contract-one.timer"
GUARD = paths.GUARD_DROP_INS / f"{ONE}.d/modelops-vllm-engine.conf"
SLEEP = "/bin/sleep 600"
PATIENCE = 30


@pytest.fixture
def systemd(host):
    yield host.systemd
    unit.remove(host, [TIMER, ONE, TWO])


@pytest.fixture
def running_gateway(host):
    gateway.persist(host, None)
    host.systemd.systemctl("start", GATEWAY)
    yield
    gateway.shut_down(host)


def install(host, name, command, service="Type=exec", section=""):
    text = f"[Unit]\n{section}\n[Service]\n{service}\nExecStart={command}\n[Install]\nWantedBy=multi-user.target\n"
    host.disk.write(paths.UNITS / name, f"# Managed by modelops.vllm.\n{text}")
    host.systemd.systemctl("daemon-reload")


def start(host, name, *arguments, **options):
    install(host, name, *arguments, **options)
    host.systemd.systemctl("start", name)
    return host.systemd.invocation(name)


def comes_true(host, condition):
    return host.clock.wait(condition, PATIENCE, every=0.05)


def command_of(host, name):
    return [word for word in host.processes.command_line(int(host.systemd.show(name, "MainPID")["MainPID"])) if word]


def on_ports(address, *ports):
    release = Release("blue", "tp1", {}, (), {}, {}, "", "", address)
    return Deployment("blue", release, tuple(Replica("", port, [], "") for port in ports))


def test_an_unknown_unit_is_inactive_cannot_start_and_is_passed_over_by_a_stop(systemd):
    assert systemd.show(ONE, "LoadState", "ActiveState") == {"LoadState": "not-found", "ActiveState": "inactive"}
    systemd.stop([ONE])
    with pytest.raises(Refusal):
        systemd.systemctl("start", ONE)


def test_a_second_start_changes_nothing_and_a_restart_is_a_new_run(host, systemd):
    before = host.clock.monotonic()
    first = start(host, ONE, SLEEP)
    assert before <= systemd.started_at(ONE) <= host.clock.monotonic()
    assert systemd.pids(ONE) == [int(systemd.show(ONE, "MainPID")["MainPID"])]
    systemd.systemctl("start", ONE)
    assert systemd.is_running_as(ONE, first)
    systemd.systemctl("try-restart", ONE)
    assert systemd.is_active(ONE)
    assert systemd.invocation(ONE) != first
    systemd.stop([ONE])
    systemd.systemctl("try-restart", ONE)
    assert (systemd.state(ONE), systemd.pids(ONE)) == ("inactive", [])


def test_a_running_unit_keeps_its_text_until_a_reload_and_a_restart(host, systemd):
    start(host, ONE, SLEEP)
    host.disk.write(paths.UNITS / ONE, unit.text_of(host, ONE).replace("600", quote_argument("700")))
    systemd.systemctl("restart", ONE)
    assert command_of(host, ONE) == ["/bin/sleep", "600"]
    systemd.systemctl("daemon-reload")
    assert command_of(host, ONE) == ["/bin/sleep", "600"]
    systemd.systemctl("restart", ONE)
    assert command_of(host, ONE) == ["/bin/sleep", "700"]


def test_a_unit_whose_file_is_gone_runs_on_and_can_be_stopped(host, systemd):
    start(host, ONE, SLEEP)
    host.disk.remove(paths.UNITS / ONE)
    systemd.systemctl("daemon-reload")
    assert systemd.show(ONE, "LoadState", "ActiveState") == {"LoadState": "not-found", "ActiveState": "active"}
    systemd.stop([ONE])
    assert not systemd.pids(ONE)


def test_enabling_makes_the_boot_link_and_starts_nothing(host, systemd):
    install(host, ONE, SLEEP)
    systemd.systemctl("enable", "--no-reload", ONE)
    assert host.starts_at_boot(ONE)
    assert host.disk.exists(boot_link(ONE))
    assert systemd.state(ONE) == "inactive"
    systemd.systemctl("daemon-reload")
    assert systemd.show(ONE, "UnitFileState") == {"UnitFileState": "enabled"}
    systemd.systemctl("start", ONE)
    systemd.systemctl("disable", ONE)
    assert (host.starts_at_boot(ONE), systemd.is_active(ONE)) == (False, True)


def test_a_killed_unit_stays_down_unless_it_asks_for_restarts(host, systemd):
    start(host, ONE, SLEEP)
    first = start(host, TWO, SLEEP, "Type=exec\nRestart=always\nRestartSec=1")
    for name in (ONE, TWO):
        systemd.systemctl("kill", "--signal=SIGKILL", name)
    assert comes_true(host, lambda: systemd.is_active(TWO) and systemd.invocation(TWO) != first)
    assert systemd.state(ONE) == "failed"
    systemd.stop([ONE])
    assert systemd.state(ONE) == "inactive"


def test_a_stop_ends_the_wait_for_a_restart(host, systemd):
    start(host, ONE, "/bin/true", "Type=exec\nRestart=always\nRestartSec=600")
    waiting = {"ActiveState": "activating", "SubState": "auto-restart"}
    assert comes_true(host, lambda: systemd.show(ONE, *waiting) == waiting)
    systemd.stop([ONE])
    assert systemd.state(ONE) == "inactive"


def test_the_start_limit_holds_until_a_stop_clears_it(host, systemd):
    start(host, ONE, SLEEP, section="StartLimitIntervalSec=2h\nStartLimitBurst=2")
    systemd.systemctl("restart", ONE)
    with pytest.raises(Refusal):
        systemd.systemctl("restart", ONE)
    assert systemd.state(ONE) == "failed"
    systemd.stop([ONE])
    systemd.systemctl("start", ONE)
    assert systemd.is_active(ONE)


def test_a_paused_unit_is_still_the_same_run(host, systemd):
    run = start(host, ONE, SLEEP)
    for signal in ("SIGSTOP", "SIGCONT"):
        systemd.systemctl("kill", f"--signal={signal}", ONE)
        assert systemd.is_running_as(ONE, run)


@pytest.mark.parametrize(("program", "state"), [("/bin/true", "active"), ("/bin/false", "inactive")])
def test_a_guard_that_objects_skips_the_start_without_an_error_or_a_retry(host, systemd, program, state):
    host.disk.write(GUARD, unit.GUARD.format(program=program, arguments=""))
    start(host, ONE, SLEEP, "Type=exec\nRestart=always\nRestartSec=600")
    assert systemd.state(ONE) == state


def test_a_start_waits_for_the_oneshot_that_it_wants_and_each_start_runs_that(host, systemd):
    install(host, TWO, "/bin/sleep 1", "Type=oneshot")
    before = host.clock.monotonic()
    start(host, ONE, SLEEP, section=f"Wants={TWO}\nAfter={TWO}")
    assert systemd.started_at(ONE) >= before + 1
    assert systemd.state(TWO) == "inactive"
    last = systemd.started_at(TWO)
    systemd.systemctl("start", ONE)
    assert comes_true(host, lambda: systemd.started_at(TWO) > last)


def test_a_timer_starts_its_service_again_after_each_end_even_a_failed_one(host, systemd):
    host.disk.write(paths.UNITS / TIMER, "[Timer]\nOnActiveSec=0.3\nOnUnitInactiveSec=0.3\nAccuracySec=0.01\n")
    install(host, ONE, "/bin/false", "Type=oneshot", "StartLimitIntervalSec=0")
    systemd.systemctl("start", TIMER)
    runs = set()
    assert comes_true(host, lambda: runs.add(systemd.started_at(ONE)) or len(runs - {0}) > 2)
    assert systemd.is_active(TIMER)


def test_stopping_a_timer_leaves_its_service_running(host, systemd):
    host.disk.write(paths.UNITS / TIMER, "[Timer]\nOnActiveSec=0.1\nAccuracySec=0.01\n")
    install(host, ONE, SLEEP, "Type=oneshot")
    systemd.systemctl("start", TIMER)
    assert comes_true(host, lambda: systemd.pids(ONE))
    systemd.systemctl("stop", TIMER)
    assert (systemd.state(TIMER), systemd.state(ONE)) == ("inactive", "activating")


def test_the_journal_holds_each_run_apart(host, systemd):
    command = '/bin/sh -c "echo {0}-1; echo {0}-2; sleep 600"'
    runs = [start(host, name, command.format(word)) for name, word in ((ONE, "a"), (TWO, "b"))]
    assert comes_true(host, lambda: list(systemd.journal(runs[0])) == ["a-1\n", "a-2\n"])
    assert comes_true(host, lambda: list(systemd.journal(runs[1], within=600)) == ["b-1\n", "b-2\n"])
    assert list(systemd.journal(runs[1], last=1)) == ["b-2\n"]


def test_a_unit_without_our_mark_is_foreign(host, systemd):
    host.disk.write(paths.UNITS / ONE, f"[Service]\nExecStart={SLEEP}\n")
    systemd.systemctl("daemon-reload")
    assert [systemd.is_foreign(name) for name in (ONE, TWO, GATEWAY)] == [True, False, False]


@pytest.mark.usefixtures("running_gateway")
def test_routes_change_at_once_in_memory_and_not_on_disk(host, address):
    assert [server.name for server in gateway.in_memory(host)] == gateway.SLOTS
    assert gateway.open_routes(host) == {}
    gateway.route_to(host, on_ports(address, 18100, 18101))
    assert gateway.open_routes(host) == {"r0": (address, 18100), "r1": (address, 18101)}
    assert gateway.is_persisted(host, None)
    gateway.close(host)
    assert gateway.open_routes(host) == {}
    assert gateway.known_ports(host) == {1, 18100, 18101}


@pytest.mark.usefixtures("running_gateway")
@pytest.mark.parametrize("command", [["reload"], ["restart"], ["kill", "--signal=SIGKILL"]], ids=lambda it: it[0])
def test_the_gateway_reads_its_file_when_it_is_loaded_and_forgets_what_it_was_told(host, address, command):
    told, written = on_ports(address, 18100), on_ports(address, 18101)
    gateway.route_to(host, told)
    gateway.persist(host, written)
    assert gateway.routes_to(host, told)
    host.systemd.systemctl(*command, GATEWAY)
    assert comes_true(host, lambda: gateway.routes_to(host, written))
    assert gateway.known_ports(host) == {1, 18101}


@pytest.mark.usefixtures("running_gateway")
def test_routes_that_were_written_first_outlast_a_reload_that_is_under_way(host, address):
    wanted = on_ports(address, 18100)
    host.systemd.systemctl("reload", GATEWAY)
    gateway.persist(host, wanted)
    gateway.route_to(host, wanted)
    assert not host.clock.wait(lambda: gateway.open_routes(host) not in (None, gateway.targets(wanted)), 1)
    assert comes_true(host, lambda: gateway.routes_to(host, wanted))


@pytest.mark.usefixtures("running_gateway")
def test_a_drain_takes_effect_at_once_and_outlasts_a_restart_only_through_the_file(host):
    def after_a_restart(is_drained):
        gateway.persist(host, None, is_drained=is_drained)
        host.systemd.systemctl("restart", GATEWAY)
        return gateway.turns_away(host)

    gateway.turn_away(host, True)
    assert (gateway.turns_away(host), after_a_restart(False), after_a_restart(True)) == (True, False, True)
    gateway.turn_away(host, False)
    assert gateway.turns_away(host) is False


@pytest.mark.usefixtures("running_gateway")
def test_a_stopped_gateway_has_no_routes_and_only_new_routes_start_it(host, address):
    host.systemd.stop([GATEWAY])
    gateway.close(host)
    assert (gateway.is_running(host), gateway.open_routes(host), gateway.in_memory_if_running(host)) == (
        False,
        None,
        [],
    )
    with pytest.raises(Refusal):
        host.systemd.systemctl("reload", GATEWAY)
    gateway.route_to(host, on_ports(address, 18100))
    assert gateway.open_routes(host) == {"r0": (address, 18100)}


@pytest.mark.usefixtures("running_gateway")
def test_without_its_file_the_gateway_refuses_a_reload_and_cannot_start(host, address):
    gateway.route_to(host, on_ports(address, 18100))
    host.disk.remove(paths.GATEWAY_SERVERS)
    with pytest.raises(Refusal):
        host.systemd.systemctl("reload", GATEWAY)
    assert gateway.open_routes(host) == {"r0": (address, 18100)}
    with pytest.raises(Refusal):
        host.systemd.systemctl("restart", GATEWAY)
