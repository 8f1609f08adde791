"""Real uv, against a local index laid out like vLLM's."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base import fs
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._engine import commits
from ansible_collections.modelops.vllm.plugins.module_utils._engine import install as engines
from support import COLLECTIONS, FakeHub, run_module, serving, statuses
from support.wheel_index import NEW, OLD, wheel

R570, R580 = "570.133.20", "580.95.05"
LIBM = Path(re.search(r"/\S+/libm[.-]\S+", Path("/proc/self/maps").read_text())[0]).read_bytes()
WITH_KERNELS = """
import os, subprocess, sys
def main():
    if sys.argv[1] == "--help":
        return print("usage: vllm {serve,download-kernels}")
    if "KILL" in os.environ:
        return os.kill(os.getppid(), 9)
    sys.exit(subprocess.call(["uv", "pip", "install", "--python", sys.executable, "kernels"]))
"""


def saved(folder, *package):
    name, data = wheel(*package)
    (folder / name).write_bytes(data)
    return folder / name


def packages(result):
    return sorted(path.stem for path in Path(result["engine"]["path"]).glob("lib/*/site-packages/*.dist-info"))


def request(index, driver="", source="nightly", **engine):
    engine = {"source": source, "index": index.url, "variant": "", "driver": driver, **engine}
    return {"engine": engine, "cache_dir": "/hub", "snapshots": [], "serve": {}}


def test_each_build_gets_its_own_compiled_environment(index, install, tmp_path):
    assert install(OLD, dry_run=True)["changed"]
    assert list(tmp_path.iterdir()) == []

    where = {"root": tmp_path / "one/engines", "cache_dir": tmp_path / "uv", "python": sys.executable}
    first = run_module("vllm_engine", source="nightly", index=index.url, **where)
    index.nightly[""] = NEW
    second = install("nightly")

    assert [(each["changed"], each["engine"]["source"]) for each in (first, second)] == [(True, OLD), (True, NEW)]
    folder = Path(first["engine"]["path"])
    assert subprocess.check_output([folder / "bin/vllm"], text=True) == "served\n"
    assert len(list(folder.glob("lib/*/site-packages/vllm/__pycache__/*.pyc"))) == 1
    index.builds.clear()
    for again in (install(OLD), install(folder)):
        assert (again.get("changed", False), again["engine"]) == (False, first["engine"])


def test_a_fleet_gets_one_build_and_the_canarys_packages_though_both_indexes_move(index, install):
    index.on_request = lambda route: index.nightly.update({"": NEW}) if route.startswith(f"/{OLD}") else None
    draft = {"speculative-config": {"method": "eagle3", "model": "a/draft"}}
    snapshots = [{"repo": "a/b", "revision": "main"}, {"repo": "a/draft", "revision": "main"}]
    wanted = {**request(index), "snapshots": snapshots, "serve": draft}
    with serving(FakeHub({})) as hub:
        pinned = run_module("vllm_resolve", requests={"one": wanted, "two": wanted}, endpoint=hub)["requests"]
    assert pinned["one"] == pinned["two"]
    assert (pinned["two"]["engine"]["source"], pinned["two"]["engine"]["leader"]) == (OLD, "one")
    assert pinned["two"]["serve"]["speculative-config"]["model"] == f"/hub/models--a--draft/snapshots/{FakeHub.COMMIT}"

    lock = install(OLD, work=engines.resolve)["lock"]
    canary = install(OLD, lock=lock)
    index.release("helper", "2.0")
    astray = install(OLD, "two")
    follower = install(OLD, "two", lock=lock)

    assert index.nightly[""] == NEW
    assert packages(canary) == packages(follower) == ["helper-1.0", "vllm-0.1.dev1+gaaaaaaaaa"]
    assert packages(astray)[0] == "helper-2.0"
    assert canary["engine"]["id"] == follower["engine"]["id"] != astray["engine"]["id"]
    assert install(OLD, "two", serving=astray["engine"]["path"])["engine"] == astray["engine"]
    assert install(OLD, work=engines.resolve)["lock"] == lock


def test_the_variant_suits_the_driver_and_a_stale_nightly_is_never_taken(index, install):
    index.publish(OLD, "cu129")
    index.nightly = {"": NEW, "cu129": OLD}
    fleet = {"new": request(index, R580), "old": request(index, R570), "twin": request(index, "595.58.03")}
    with pytest.raises(Refusal, match=f"no .* wheel of {NEW} in cu129 or cu128. CUDA 12 builds ended"):
        commits.pin(fleet, endpoint=None, token=None)

    index.publish(NEW, "cu129")
    index.publish(NEW, "cpu")
    pinned = commits.pin(fleet, endpoint=None, token=None)

    assert [(each["engine"]["source"], each["engine"]["leader"]) for each in pinned.values()] == [
        (NEW, "new"),
        (NEW, ""),
        (NEW, "new"),
    ]
    chosen = [install(NEW, driver=driver, dry_run=True)["engine"]["variant"] for driver in (R580, R570, "none")]
    assert chosen == ["", "cu129", "cpu"]
    engine = install("nightly", driver=R570)["engine"]
    assert (engine["version"], engine["variant"]) == ("0.1.dev1+gbbbbbbbbb.cu129", "cu129")


def test_a_chosen_variant_gives_todays_nightly_or_none(index, install):
    index.publish(OLD, "cu130")
    index.nightly = {"": NEW, "cu130": OLD}
    with pytest.raises(Refusal, match=rf"variant cu130 is 0.1.dev1.gaaaaaaaaa.cu130, and vLLM's nightly is at {NEW}"):
        install("nightly", variant="cu130", dry_run=True)
    with pytest.raises(Refusal, match="may no longer be built"):
        commits.pin({"one": request(index, R580, variant="cu130")}, endpoint=None, token=None)

    index.publish(NEW, "cu130")
    assert install("nightly", variant="cu130", dry_run=True)["engine"]["source"] == NEW
    del index.nightly[""]  # as on a mirror of one variant
    assert install("nightly", variant="cu130", dry_run=True)["engine"]["source"] == OLD


@pytest.mark.parametrize(
    ("free", "kernels", "pin", "said"),
    [
        (30, "auto", "helper==1.0", r"prebuilt kernels and uv's cache take about 35\.0 GB"),
        (30, "never", "flashinfer-cubin==1", r"about 35\.0 GB"),
        (16, "never", "helper==1.0", r"An engine and uv's cache take about 18\.0 GB"),
        (30, "never", "helper==1.0", "nvidia-absent"),
        (36, "auto", "helper==1.0", "nvidia-absent"),
    ],
)
def test_the_disk_must_hold_the_kernels_and_the_cache_too(install, monkeypatch, free, kernels, pin, said):
    """With room enough, the install goes on to look for its packages."""
    monkeypatch.setattr(fs, "free_bytes", lambda path: free * 10**9)
    with pytest.raises(Refusal, match=said):
        install(OLD, kernels=kernels, lock={"build": OLD, "variant": "", "packages": ["nvidia-absent==1", pin]})


def test_a_version_a_url_and_a_closed_network(index, install, tmp_path, monkeypatch):
    index.publish("8.0.0", "cu129", "8.0.0+cu129")
    assert packages(install("v9.0.0", driver=R580)) == ["vllm-9.0.0"]
    assert install("8.0.0", driver=R570)["engine"]["version"] == "8.0.0+cu129"

    with serving(lambda request: (401, b"")) as closed:
        monkeypatch.setenv("UV_DEFAULT_INDEX", closed)
        url = f"{index.url}/{NEW}/{index.builds[NEW, ''][0]}"
        assert packages(install(url, index=closed, package_index=f"{index.url}/simple"))[0] == "helper-1.0"
        saved(tmp_path, "vllm", "7.0.0+cu129", ["helper"])
        saved(tmp_path, "helper", "0.5")
        result = install("7.0.0", index=closed, wheelhouse=str(tmp_path), driver=R570)
    assert packages(result) == ["helper-0.5", "vllm-7.0.0+cu129"]


def test_pins_override_vllms_limit_and_give_a_kept_build_another_engine(index, install):
    index.release("extra", "1.0")
    plain = install(OLD)

    pinned = install(plain["engine"]["path"], pins=["helper>=3", "extra"])

    assert packages(pinned) == ["extra-1.0", "helper-3.0", packages(plain)[1]]
    assert packages(plain)[0] == "helper-1.0"
    assert install(pinned["engine"]["path"], pins=[])["engine"] == plain["engine"]


@pytest.mark.parametrize(
    ("extension", "torch", "driver", "said"),
    [
        (LIBM, "'13.0'", R580, None),
        (LIBM, "'12.9'", R580, "built for CUDA 13, and the torch that was found for CUDA 12"),
        (LIBM, "None", R580, "found for no CUDA"),
        (LIBM, "'13.0'", R570, "needs driver 580 or newer"),
        (LIBM.replace(b"fputs\0", b"fputz\0"), "'13.0'", R580, "does not load .* undefined symbol: fputz"),
    ],
    ids=["sound", "another CUDA", "a CPU torch", "an old driver", "another ABI"],
)
def test_vllm_torch_and_the_driver_must_agree(install, tmp_path, extension, torch, driver, said):
    saved(tmp_path, "torch", "2.14.0", [], {"torch/version.py": f"cuda: str = {torch}\n"})
    built = saved(tmp_path, "vllm", "1", ["torch"], {"vllm/_C.abi3.so": extension + b"libcudart.so.13"})

    with pytest.raises(Refusal, match=said) if said else contextlib.nullcontext():
        assert statuses(install(built, wheelhouse=str(tmp_path), driver=driver))["extension"] == "pass"
    assert len(list(tmp_path.glob("one/engines/*/bin"))) == (0 if said else 1)


def test_kernels_are_fetched_where_offered_and_their_absence_is_said(index, install):
    index.publish(OLD, files={"vllm/__init__.py": WITH_KERNELS})
    assert statuses(install(OLD))["kernels"] == statuses(install(OLD))["kernels"] == "warn"
    with pytest.raises(Refusal, match="kernels were not fetched"):
        install(OLD, kernels="required")

    index.release("kernels", "1.0")
    result = install(OLD, kernels="required")

    assert "kernels-1.0" in packages(result)
    assert set(statuses(install(OLD)).values()) == {"pass"}


def test_edits_are_named_and_repaired_beside_the_engine_with_the_same_packages(index, install):
    first = install(OLD)
    folder = Path(first["engine"]["path"])
    site = next(folder.glob("lib/*/site-packages"))
    (folder / "bin/vllm").touch()
    shutil.rmtree(site / "helper/__pycache__")
    assert statuses(install(folder))["files"] == "pass"

    patched, before = site / "vllm/__init__.py", (site / "vllm/__init__.py").stat()
    patched.write_text(patched.read_text().replace("served", "DEBUG!"))
    os.utime(patched, ns=(before.st_atime_ns, before.st_mtime_ns))
    (site / "sitecustomize.py").touch()
    (site / "helper/__init__.py").unlink()
    index.release("helper", "2.0")

    found = install(folder)
    assert found["edits"] == ["helper/__init__.py (removed)", "sitecustomize.py (added)", "vllm/__init__.py (edited)"]
    assert (statuses(found)["files"], statuses(install(OLD, on_edit="warn"))["files"]) == ("fail", "warn")

    clean = install(folder, on_edit="repair")
    assert (clean["changed"], clean["engine"]["id"], packages(clean)) == (True, f"{folder.name}-r2", packages(first))
    assert subprocess.check_output([f"{clean['engine']['path']}/bin/vllm"], text=True) == "served\n"
    assert "DEBUG!" in patched.read_text()
    assert install(folder)["engine"] == clean["engine"]

    Path(clean["engine"]["path"], "bin/vllm").unlink()
    with pytest.raises(Refusal, match=r"bin/vllm \(removed\).*on_edit=repair"):
        install(clean["engine"]["path"])

    (folder / "modelops-vllm.json").unlink()
    foreign = install(folder, pins=["extra"])
    assert foreign["edits"] == ["vllm/__init__.py (edited)"]
    assert statuses(foreign) == {"installed": "pass", "files": "warn", "pins": "warn"}


def test_killed_at_each_step_it_leaves_no_engine_and_then_converges(index, install, tmp_path):
    index.publish(OLD, files={"vllm/__init__.py": WITH_KERNELS})
    index.release("kernels", "1.0")
    root = tmp_path / "one/engines"
    arguments = {
        "source": OLD,
        "root": str(root),
        "index": index.url,
        "python": sys.executable,
        "_ansible_no_log": True,
    }
    command = [sys.executable, "-m", "ansible_collections.modelops.vllm.plugins.modules.vllm_engine"]

    def kill_at(route):
        """Only the module dies, so its uv goes on writing."""
        env = {**os.environ, "UV_CACHE_DIR": str(tmp_path / "uv"), **({} if route else {"KILL": "1"})}
        with subprocess.Popen(command, cwd=COLLECTIONS, stdin=subprocess.PIPE, env=env) as module:
            index.on_request = lambda asked: module.kill() if route and route(asked) else None
            module.communicate(json.dumps({"ANSIBLE_MODULE_ARGS": arguments}).encode())
        index.on_request = lambda asked: None
        return module.returncode

    def is_installing(asked):
        return asked.endswith(".whl") and any(b"--no-deps" in each for each in command_lines(root))

    for moment in (lambda asked: asked == "/simple/helper/", is_installing, None):
        assert kill_at(moment) == -signal.SIGKILL
        assert [path.name for path in root.glob("[!.]*")] == []

    result = install(OLD)
    assert (packages(result)[1], set(statuses(result).values())) == ("kernels-1.0", {"pass"})
    assert sorted(path.name for path in root.iterdir()) == [".lock", result["engine"]["id"]]


def command_lines(naming):
    lines = subprocess.check_output(["ps", "-eww", "-o", "args="]).splitlines()
    return [line for line in lines if bytes(naming) in line]


def test_an_install_that_cannot_be_resolved_or_would_fill_the_disk_leaves_no_engine(install, tmp_path, monkeypatch):
    with pytest.raises(Refusal, match=r"(?s)absent.*Nothing was installed"):
        install(saved(tmp_path, "vllm", "1.0", ["absent"]))
    monkeypatch.setattr(fs, "free_bytes", lambda path: 10**9)
    with pytest.raises(Refusal, match=r"has 1\.0 GB free"):
        install(OLD, lock={"build": OLD, "variant": "", "packages": ["nvidia-cublas==13.0"]})
    assert [path.name for path in (tmp_path / "one/engines").iterdir()] == [".lock"]


@pytest.mark.parametrize(
    ("source", "wanted", "said"),
    [
        ("c" * 40, {}, "no such vLLM build"),
        ("d" * 40, {}, "offers 0.1.dev1.gaaaaaaaaa as the build of commit d"),
        ("8.0.0", {"variant": "cpu"}, "offers 9.0.0 as the release 8.0.0"),
        ("/nowhere/vllm-1-py3-none-any.whl", {}, "no wheel at"),
        ("/usr", {}, "not an environment"),
        (OLD, {"variant": "cu130", "driver": R570}, "needs driver 580"),
        (OLD, {"variant": "../x"}, "not a variant"),
        (
            OLD,
            {"lock": {"build": NEW, "variant": "", "packages": []}},
            "not the build that the profile's lock or the other hosts have",
        ),
        (OLD, {"pins": ["--index-url=x"]}, "not a requirement"),
        (OLD, {"pins": ["vLLM==9.0.0"]}, "cannot name vllm"),
        (OLD, {"wheelhouse": "/nowhere"}, "no wheelhouse"),
        (OLD, {"package_index": "http://me:secret@127.0.0.1"}, "^(?!.*secret).*holds a login"),
    ],
)
def test_what_cannot_be_had_is_named(index, install, source, wanted, said):
    index.builds["d" * 40, ""] = index.builds[OLD, ""]
    index.publish("8.0.0", "cpu", "9.0.0")
    with pytest.raises(Refusal, match=said):
        install(source, **wanted)


@pytest.mark.parametrize(
    ("source", "engine", "others"),
    [("import absent", "fail", set()), ("__version__ = '9'", "pass", {"warn", "skipped"})],
    ids=["it cannot be imported", "its internals have moved"],
)
def test_an_engine_that_cannot_be_asked_never_passes_the_model_check(install, tmp_path, source, engine, others):
    built = saved(tmp_path, "vllm", "9", [], {"vllm/__init__.py": source})
    folder = install(str(built))["engine"]["path"]
    with serving(FakeHub({"config.json": b"{}"})) as hub:
        result = run_module(
            "vllm_model_check",
            engine=folder,
            model="a/b",
            endpoint=hub,
            serve={"tool-call-parser": "x", "quantization": "y"},
        )

    found = statuses(result)
    assert (found.pop("engine"), set(found.values())) == (engine, others)
