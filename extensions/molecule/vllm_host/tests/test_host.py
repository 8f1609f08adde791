from lab.drive import shell
from lab.places import CHECKOUT
from lab.roles import HOST, converge

TOOLS = "/opt/modelops-vllm/tools"


def test_the_account_is_a_system_account_that_cannot_log_in():
    _name, _password, uid, _gid, _comment, home, login = shell(HOST, "getent passwd vllm").split(":")
    assert (0 < int(uid) < 1000, home, login) == (True, "/opt/modelops-vllm/home", "/usr/sbin/nologin")


def test_that_account_can_use_the_pinned_tools():
    lines = (CHECKOUT / "roles/vllm_host/files/requirements.txt").read_text().splitlines()
    installed = shell(HOST, f"cd /; runuser -u vllm -- {TOOLS}/bin/python -m pip freeze").replace("-", "_")
    assert {line for line in lines if not line.startswith("#") and ";" not in line} <= set(installed.splitlines())


def test_it_has_the_sandbox_and_no_compiler():
    assert shell(HOST, "command -v bwrap gcc") == "/usr/bin/bwrap"


def test_check_mode_names_the_compilers_and_installs_none():
    run = converge("vllm_host", "--check", vllm_host_compilers=True)
    assert run.status == 0, run
    assert "Would install g++, gcc, python3-dev." in run.output
    assert shell(HOST, "command -v gcc || true") == ""


def test_root_is_refused_as_the_account():
    run = converge("vllm_host", vllm_host_user="root")
    assert (run.status != 0, "other than root" in " ".join(run.output.split())) == (True, True), run


def test_an_account_that_exists_is_used_as_it_is():
    account = "getent passwd ann; id ann"
    before = shell(HOST, f"id ann >/dev/null 2>&1 || useradd --create-home --shell /bin/bash ann; {account}")
    run = converge("vllm_host", vllm_host_user="ann")
    assert (run.status, shell(HOST, account)) == (0, before), run


def test_needrestart_is_told_to_leave_the_collections_units_alone():
    """It reads its settings as Perl, and restarts a unit unless a pattern in `override_rc` gives 0."""
    program = """
        do "/etc/needrestart/conf.d/modelops-vllm.conf"; %rules = %{$nrconf{override_rc}};
        print join " ", grep { $unit = $_; grep { $unit =~ $_ && !$rules{$_} } keys %rules } @ARGV
    """
    left_alone = shell(HOST, f"perl -e '{program}' vllm-gateway.service vllm-m-tp1-r0-1.service ssh.service")
    assert left_alone == "vllm-gateway.service vllm-m-tp1-r0-1.service"
