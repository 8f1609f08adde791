"""What the collection did not create, it does not change."""

import grp
import pwd

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._agent import agent_units, control
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._host import accounts, ownership, paths, systemd
from ansible_collections.modelops.vllm.plugins.module_utils._service import gateway
from support import CHECKOUT, run_module, still_host, stored

THEIRS = "[Service]\nExecStart=/usr/local/bin/mine\n"
NAMES = [gateway.UNIT, *agent_units.NAMES]
STORE = still_host.store(systemd=systemd.Systemd())


@pytest.fixture
def orders(host_paths, monkeypatch):
    """The units that systemctl was told to act on. To it, every unit is loaded and runs."""
    told = []

    def systemctl(verb, *arguments):
        told.extend(arguments if verb != "show" else ())
        return "LoadState=loaded\nActiveState=active\nMainPID=0\n"

    monkeypatch.setattr(STORE.host.systemd, "systemctl", systemctl)
    monkeypatch.setattr(STORE.host.systemd, "stop", told.extend)
    return told


@pytest.fixture
def packaged(tmp_path, monkeypatch):
    folder = tmp_path / "usr/lib/systemd/system"
    folder.mkdir(parents=True)
    monkeypatch.setattr(ownership, "OTHER_UNIT_FOLDERS", [folder])
    return folder


def install(dry_run=False):
    return agent_units.ensure(STORE, b"agent", b"guard", "/python", 300, token=None, dry_run=dry_run)


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_a_hand_written_unit_is_refused_before_anything_is_written(orders, name, dry_run):
    paths.UNITS.mkdir(parents=True)
    (paths.UNITS / name).write_text(THEIRS)

    with pytest.raises(Refusal, match=f"did not write .*{name}.* another name"):
        install(dry_run)

    assert ((paths.UNITS / name).read_text(), orders, paths.AGENT.exists()) == (THEIRS, [], False)


def test_a_mask_is_not_undone(orders):
    paths.UNITS.mkdir(parents=True)
    (paths.UNITS / "vllm-watchdog.timer").symlink_to("/dev/null")
    with pytest.raises(Refusal, match="systemctl unmask"):
        install()


def test_a_unit_in_another_folder_is_neither_hidden_nor_stopped(orders, packaged):
    stored.lay_out_host()
    (packaged / "vllm-watchdog.service").write_text(THEIRS)

    with pytest.raises(Refusal, match=str(packaged)):
        install()
    control.Pivot(STORE, "token").remove()

    assert (gateway.UNIT in orders, "vllm-watchdog.service" in orders) == (True, False)


def test_the_units_of_an_earlier_version_are_brought_up_to_date(orders):
    stored.lay_out_host()
    for name, text in agent_units.render("/older/python", 60).items():
        (paths.UNITS / name).write_text(text)

    install()

    assert "watchdog 300" in (paths.UNITS / "vllm-watchdog.service").read_text()


def test_remove_takes_only_the_collections_units(orders):
    stored.lay_out_host()
    install()
    theirs = {gateway.UNIT, "vllm-watchdog.service"}
    for name in theirs:
        (paths.UNITS / name).write_text(THEIRS)
    orders.clear()

    control.Pivot(STORE, "token").remove()
    gateway.shut_down(STORE.host)

    assert {path.name for path in paths.UNITS.glob("vllm-*")} == theirs
    assert (theirs & set(orders), systemd.boot_link(gateway.UNIT).exists()) == (set(), True)


def test_someone_elses_gateway_is_not_started_or_reloaded(orders):
    paths.UNITS.mkdir(parents=True)
    (paths.UNITS / gateway.UNIT).write_text(THEIRS)
    with pytest.raises(Refusal, match="did not write"):
        gateway.route_to(STORE.host, None)
    assert (gateway.is_running(STORE.host), orders) == (False, [])


@pytest.fixture
def people(monkeypatch):
    """Gives the host these lines of /etc/passwd and /etc/group."""

    def give(users=(), groups=()):
        rows = [line.split(":") for line in users]
        known = {a: pwd.struct_passwd((a, "x", int(b), int(c), "", d, e)) for a, b, c, d, e in rows}
        named = {a: grp.struct_group((a, "x", int(b), c.split())) for a, b, c in (line.split(":") for line in groups)}
        monkeypatch.setattr(pwd, "getpwnam", known.__getitem__)
        monkeypatch.setattr(pwd, "getpwall", known.values)
        monkeypatch.setattr(grp, "getgrnam", named.__getitem__)

    return give


@pytest.mark.parametrize(
    ("users", "groups", "is_ours"),
    [
        ([], [], True),
        ([], ["vllm:990:"], True),
        (["vllm:990:990:/opt/modelops-vllm/home:/usr/sbin/nologin"], ["vllm:990:ann"], True),
        (["vllm:1001:100:/home/vllm:/bin/bash"], [], False),
        (["vllm:990:990:/var/lib/vllm:/usr/sbin/nologin"], [], False),
    ],
)
def test_an_account_that_can_serve(people, users, groups, is_ours):
    people(users, groups)
    accounts.require_for_service("vllm")
    assert accounts.is_ours("vllm") == is_ours


@pytest.mark.parametrize(
    ("name", "users", "groups", "said"),
    [
        ("vllm", ["vllm:0:990:/root:/bin/sh"], [], "root's"),
        ("vllm", ["vllm:990:0:/:/bin/sh"], [], "root's"),
        ("vllm", [], ["vllm:990:ann"], "for other accounts"),
        ("vllm", ["ann:1000:990:/:/bin/sh"], ["vllm:990:"], "for other accounts"),
        ("vllm", ["vllm:990:990:/:/bin/sh", "vllm-gateway:990:990:/:/bin/sh"], [], "the gateway's"),
        ("vllm-gateway", [], [], "the gateway's"),
    ],
)
def test_an_account_that_cannot(people, name, users, groups, said):
    people(users, groups)
    with pytest.raises(Refusal, match=f"{said}.*vllm_host_user"):
        accounts.require_for_service(name)


def test_the_gateway_does_not_run_as_root_under_another_name(people):
    people(["vllm-gateway:0:0:/:/bin/sh"])
    with pytest.raises(Refusal, match="root's"):
        accounts.require_for_gateway()


def test_a_folder_of_tools_is_used_only_if_it_is_the_collections(tmp_path):
    def look():
        return run_module("vllm_ownership", service={"user": "no-such-account", "tools": tmp_path})

    (tmp_path / "requirements.txt").write_text("torch\n")
    assert "Set vllm_host_dir" in look()["msg"]
    (tmp_path / "requirements.txt").write_text((CHECKOUT / "roles/vllm_host/files/requirements.txt").read_text())
    assert look()["has_account"] is False


def test_the_package_does_not_overwrite_a_unit_from_a_build_of_haproxy(tmp_path, monkeypatch):
    monkeypatch.setattr(ownership, "HAPROXY_UNIT", tmp_path / "haproxy.service")
    ownership.require_room_for_haproxy()
    ownership.HAPROXY_UNIT.write_text(THEIRS)
    with pytest.raises(Refusal, match="would overwrite"):
        ownership.require_room_for_haproxy()
