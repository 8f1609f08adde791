import pytest

from lab.client import ask
from lab.drive import shell, wait_for
from lab.roles import HOST


@pytest.fixture
def unit():
    (name,) = shell(HOST, "cd /etc/systemd/system; ls vllm-small-tp1-r0-*.service").split()
    return name


def test_the_unit_is_neither_running_nor_enabled(unit):
    state = shell(HOST, f"systemctl show -p ActiveState -p UnitFileState {unit}")
    assert state.split() == ["ActiveState=inactive", "UnitFileState=disabled"]


def test_systemd_finds_no_fault_in_any_unit(unit):
    assert shell(HOST, f"cd /etc/systemd/system; systemd-analyze verify {unit} vllm-*.timer vllm-switch.* 2>&1") == ""


def test_the_watchdog_runs_and_the_host_is_not_left_locked():
    assert shell(HOST, "systemctl is-active vllm-watchdog.timer") == "active"
    assert "lease.json" not in shell(HOST, "ls /run/modelops-vllm")


def test_started_by_hand_it_serves_as_the_account_with_its_options(unit):
    shell(HOST, f"systemctl start {unit}")
    try:
        wait_for(lambda: ask(f"http://{HOST.address}:18100").source == "small", 30)
        process = shell(
            HOST, f"ps -ww -o user,args -p $(systemctl show --value -p MainPID {unit}) --no-headers"
        ).split()
    finally:
        shell(HOST, f"systemctl stop {unit}")
    assert (process[0], "--max-model-len=1024" in process) == ("vllm", True)
