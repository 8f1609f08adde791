"""What needs no model: the scripted engine in an image. Each test goes on from the one before."""

import pytest
import yaml

from lab.client import ask
from lab.drive import gateway, lab, record, shell, wait_for
from lab.wheels import STANDIN

ON_THE_STANDIN = {"engine": f"/srv/wheels/{STANDIN.name}"}


@pytest.fixture(scope="module")
def images(registry):
    assert (first := registry.run("pivot", **ON_THE_STANDIN)).status == 0, first
    found = {}
    for tag, how in {"empty": {"has_engine": False}, "arm": {"architecture": "arm64"}, "scripted": {}}.items():
        registry.build(**how)
        shell(registry.host, f"tar -cf /srv/{tag}.tar -C /srv/layout .")
        found[tag] = registry.push(tag)
    return found


def engines(host):
    return shell(host, "ls -A /opt/modelops-vllm/engines")


@pytest.mark.journey
def test_an_image_is_served_from_the_hardened_unit_and_its_login_shows_nowhere(registry, images):
    host = registry.host
    shell(host, "apt-get -qq remove skopeo")
    run = registry.run("pivot", "-vv", engine=images["scripted"])
    assert run.outcomes == ["switched"], run
    assert "@sha256:" in registry.engine["source"]
    unit = record(host)["current"]["replicas"][0]["unit"]
    process = f"/proc/$(systemctl show --value --property=MainPID {unit})"
    assert "FROM_THE_IMAGE=a b" in shell(host, f"tr '\\0' '\\n' < {process}/environ").splitlines()
    assert shell(host, f"ls {process}/root/opt/venv/bin/vllm; test ! -e {process}/root/srv/oci.py")
    assert shell(host, f"awk '/^(CapBnd|NoNewPrivs)/ {{print $2 + 0}}' {process}/status").split() == ["0", "1"]
    assert shell(host, f"awk '$2 == \"/\" {{print $4}}' {process}/mounts").startswith("ro,")
    assert shell(host, f"find {registry.engine['path']}/rootfs/opt/venv -name 'cli.*.pyc'")
    seen = shell(host, "journalctl --all; cat /etc/systemd/system/vllm-*.service /var/lib/modelops-vllm/record.json")
    assert registry.password not in seen
    assert registry.run("status", vllm_pivot_strict=True).outcomes == ["recorded"]


@pytest.mark.parametrize(
    ("engine", "cause"),
    [
        ("empty", "has no vLLM"),
        ("arm", "is built for linux/arm64, and this host is linux/amd64"),
        ("oci-archive:/srv/arm.tar", "is built for linux/arm64"),
        ("oci-archive:/srv/oci.py", "is not a whole OCI archive"),
        ("oci-archive:/srv/none.tar", "There is no archive"),
    ],
)
def test_a_bad_image_is_refused_and_nothing_changes(registry, images, engine, cause):
    before = engines(registry.host), record(registry.host)["current"]
    run = registry.run("pivot", engine=images.get(engine, engine))
    assert run.status, run
    assert cause in " ".join(run.output.split()), run
    assert (engines(registry.host), record(registry.host)["current"]) == before


def test_without_a_login_the_registry_refuses(registry, images):
    run = registry.run("pivot", engine=images["scripted"], vllm_engine_registry_logins=[])
    assert run.outcomes == ["refused"], run
    assert "vllm_engine_registry_logins" in run.output


def test_it_boots_is_exported_and_is_rolled_back_to_without_the_registry(registry, images, tmp_path):
    host, pulled = registry.host, registry.engine
    lab("power-cycle", host)
    wait_for(lambda: ask(gateway(host)).status == 200)
    assert registry.run("export", vllm_pivot_export_file=str(tmp_path / "it.yml")).outcomes == ["exported"]
    assert yaml.safe_load((tmp_path / "it.yml").read_text())["engine"] == pulled["source"]
    assert registry.run("pivot", model=str(tmp_path / "it.yml")).outcomes == ["unchanged"]
    run = registry.run("pivot", engine="oci-archive:/srv/scripted.tar")
    assert run.outcomes == ["switched"], run
    assert registry.run("rollback").outcomes == ["switched"]
    assert registry.engine == pulled
    registry.start()


def test_an_edit_shows_and_keeps_it_from_starting_and_a_prune_frees_an_old_image(registry, images):
    host, edited = registry.host, registry.engine["path"]
    shell(host, f"echo '# patched' >> {edited}/rootfs/opt/venv/lib/*/site-packages/vllm/cli.py")
    assert "vllm/cli.py" in registry.run("status").output
    unit = record(host)["current"]["replicas"][0]["unit"]
    assert shell(host, f"systemctl restart {unit}; systemctl is-active {unit} || true") == "inactive"
    assert registry.run("pivot", vllm_engine_on_edit="repair").outcomes == ["switched"]
    assert registry.run("pivot", **ON_THE_STANDIN).outcomes == ["switched"]
    run = registry.run("prune")
    assert run.outcomes == ["pruned"], run
    assert engines(host).count("image-") == 2  # the one to roll back to, and the one with someone's work in it
