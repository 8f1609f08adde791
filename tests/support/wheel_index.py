"""A local index with the layout that vLLM documents for its own, and a package index under /simple."""

import base64
import hashlib
import io
import platform
import zipfile
from urllib.parse import quote

OLD, NEW = "a" * 40, "b" * 40
SERVES = "__version__ = '0'\ndef main(): print('served')"


def wheel(name, version, requires=(), files=None):
    """The file's name and content."""
    info = f"{name}-{version}.dist-info"
    needs = "".join(f"Requires-Dist: {each}\n" for each in requires)
    members = {
        f"{name}/__init__.py": SERVES,
        **(files or {}),
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
    }
    packed, record = io.BytesIO(), f"{info}/RECORD,,\n"
    with zipfile.ZipFile(packed, "w") as archive:
        for path, content in members.items():
            data = content.encode() if isinstance(content, str) else content
            archive.writestr(zipfile.ZipInfo(path), data)
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
            record += f"{path},sha256={digest},{len(data)}\n"
        archive.writestr(zipfile.ZipInfo(f"{info}/RECORD"), record)
    return f"{name}-{version}-py3-none-any.whl", packed.getvalue()


class WheelIndex:
    """The nightlies sort below the release 9.0.0, which the package index has."""

    def __init__(self):
        self.builds = {}
        self.nightly = {"": OLD}
        self.packages = dict([wheel("vllm", "9.0.0"), wheel("helper", "1.0"), wheel("helper", "3.0")])
        self.on_request = lambda route: None
        for commit in (OLD, NEW):
            self.publish(commit)

    def publish(self, build, variant="", version=None, files=None):
        version = version or f"0.1.dev1+g{build[:9]}{f'.{variant}' if variant else ''}"
        self.builds[build, variant] = wheel("vllm", version, ["helper<3"], files)

    def release(self, *package):
        self.packages.update([wheel(*package)])

    def __call__(self, request):
        self.on_request(request.route)
        first, *rest = request.route.strip("/").split("/")
        if request.route.endswith(".whl"):
            data = {**self.packages, **dict(self.builds.values())}.get(rest[-1])
            return (200, data, {"Cache-Control": "no-store"}) if data else (404, b"")
        if first == "simple":
            links = [f'<a href="/files/{name}">{name}</a>' for name in self.packages if name.startswith(f"{rest[0]}-")]
            return 200 if links else 404, "".join(links).encode(), {"Content-Type": "text/html"}
        variant = "/".join(rest[:-2])
        build = self.nightly.get(variant) if first == "nightly" else first
        if rest[-2:] != ["vllm", "metadata.json"] or (build, variant) not in self.builds:
            return 404, b""
        name = self.builds[build, variant][0]
        path = f"{'../' * len(rest)}{build}/{quote(name)}"
        return [
            {"package_name": "vllm", "platform_tag": "manylinux_2_28_s390x", "filename": "other", "path": "other"},
            {"package_name": "vllm", "platform_tag": f"linux_{platform.machine()}", "filename": name, "path": path},
        ]
