"""Real uv, against a local index laid out like vLLM's."""

import io
import platform
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import FakeHub, run_module, serving, statuses

OLD, NEW = "a" * 40, "b" * 40


def wheel(version, requires="", source="def main(): print('served')"):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("vllm/__init__.py", source)
        for name, text in {
            "METADATA": f"Metadata-Version: 2.1\nName: vllm\nVersion: {version}\n{requires}",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "entry_points.txt": "[console_scripts]\nvllm = vllm:main\n",
            "RECORD": "",
        }.items():
            archive.writestr(f"vllm-{version}.dist-info/{name}", text)
    return packed.getvalue()


class Index:
    def __init__(self):
        self.nightlies = iter([OLD, NEW])

    def __call__(self, request):
        build = request.route.split("/")[1]
        commit = next(self.nightlies) if build == "nightly" else build
        if commit not in (OLD, NEW):
            return 404, b""
        version = f"0.1.dev1+g{commit[:7]}"
        if request.route.endswith(".whl"):
            return wheel(version)
        path = f"../../{commit}/vllm-{version}-py3-none-any.whl"
        return [
            {"platform_tag": "manylinux_s390x", "path": "wrong"},
            {"platform_tag": f"manylinux_{platform.machine()}", "path": path},
        ]


@pytest.fixture
def install(tmp_path):
    with serving(Index()) as url:
        where = {"root": tmp_path / "engines", "cache_dir": tmp_path / "uv", "python": sys.executable, "index": url}
        yield lambda source, **more: run_module("vllm_engine", source=source, **where, **more)


def test_each_build_gets_its_own_compiled_environment(install, tmp_path):
    assert install(OLD, check_mode=True)["changed"]
    assert list(tmp_path.iterdir()) == []

    first, again, second = install("nightly"), install(OLD), install("nightly")

    assert [each["changed"] for each in (first, again, second)] == [True, False, True]
    assert [each["engine"]["source"] for each in (first, second)] == [OLD, NEW]
    folder = Path(first["engine"]["path"])
    assert subprocess.check_output([folder / "bin/vllm"], text=True) == "served\n"
    assert len(list(folder.glob("lib/*/site-packages/vllm/__pycache__/*.pyc"))) == 1
    assert install(str(folder))["engine"] == first["engine"]


def test_an_install_that_fails_leaves_no_engine(install, tmp_path):
    broken = tmp_path / "vllm-1.0-py3-none-any.whl"
    broken.write_bytes(wheel("1.0", f"Requires-Dist: absent @ file://{tmp_path}/absent-1-py3-none-any.whl\n"))

    assert "Nothing was installed" in install(str(broken))["msg"]
    assert [path.name for path in (tmp_path / "engines").iterdir()] == [".lock"]


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("c" * 40, "no such vLLM build"),
        ("/nowhere/vllm-1-py3-none-any.whl", "no wheel at"),
        ("/usr", "not an environment"),
    ],
)
def test_a_build_that_does_not_exist_is_named(install, source, said):
    assert said in install(source)["msg"]


def test_the_fleet_gets_one_nightly_and_one_commit_though_the_index_moves():
    with serving(Index()) as index, serving(FakeHub({})) as hub:
        request = {
            "engine": {"source": "nightly", "index": index, "variant": ""},
            "cache_dir": "/hub",
            "snapshots": [{"repo": "a/b", "revision": "main"}, {"repo": "a/draft", "revision": "main"}],
            "serve": {"speculative-config": {"method": "eagle3", "model": "a/draft"}},
        }
        pinned = run_module("vllm_resolve", requests={"one": request, "two": request}, endpoint=hub)["requests"]

    assert pinned["one"] == pinned["two"]
    assert pinned["two"]["engine"]["source"] == OLD
    draft = f"/hub/models--a--draft/snapshots/{FakeHub.COMMIT}"
    assert pinned["two"]["serve"]["speculative-config"] == {"method": "eagle3", "model": draft}


@pytest.mark.parametrize(
    ("source", "engine", "others"),
    [("import absent", "fail", set()), ("__version__ = '9'", "pass", {"warn"})],
    ids=["it cannot be imported", "its internals have moved"],
)
def test_an_engine_that_cannot_be_asked_never_passes_the_model_check(install, tmp_path, source, engine, others):
    built = tmp_path / "vllm-9-py3-none-any.whl"
    built.write_bytes(wheel("9", source=source))
    folder = install(str(built))["engine"]["path"]
    with serving(FakeHub({"config.json": b"{}"})) as hub:
        result = run_module(
            "vllm_model_check", engine=folder, model="a/b", endpoint=hub, serve={"tool-call-parser": "x"}
        )

    found = statuses(result)
    assert (found.pop("engine"), set(found.values())) == (engine, others)
