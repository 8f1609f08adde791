"""The official engine's own parser and media connector, with the options and variables that a release gets."""

import base64
import json
import os
import subprocess

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._gates.model import media
from ansible_collections.modelops.vllm.plugins.module_utils._spec import options
from support import builders, serving
from support.samples import LLAMA, folder_with

from lab.places import OFFICIAL_ENGINE

PICTURE = b"P6 1 1 255 abc"
FETCH = """
import asyncio, json, os, sys
from vllm import platforms
from vllm.platforms.cpu import CpuPlatform
platforms.current_platform = CpuPlatform()
from vllm.entrypoints.cli.serve import ServeSubcommand
from vllm.multimodal.media import MediaConnector
from vllm.utils.argparse_utils import FlexibleArgumentParser

parser = FlexibleArgumentParser()
ServeSubcommand().subparser_init(parser.add_subparsers(dest="subparser"))
releases, urls = json.loads(sys.argv[1])

async def main():
    taken = {}
    for name, release in releases.items():
        os.environ.pop("VLLM_MEDIA_URL_ALLOW_REDIRECTS", None)
        os.environ.update(release["env"])
        given = parser.parse_args(["serve", "model", *release["argv"]])
        connector = MediaConnector(allowed_media_domains=given.allowed_media_domains)
        got = await asyncio.gather(*map(connector.fetch_image_async, urls.values()), return_exceptions=True)
        taken[name] = [kind for kind, each in zip(urls, got) if not isinstance(each, Exception)]
    json.dump(taken, open("taken.json", "w"))

asyncio.run(main())
"""


@pytest.fixture(scope="module")
def taken(tmp_path_factory):
    root = tmp_path_factory.mktemp("media")
    folder = folder_with(root / "model", {**LLAMA, "vision_config": {}})
    (root / "picture.ppm").write_bytes(PICTURE)

    def release(serve):
        return builders.release(serve=serve, argv=options.to_argv(serve), snapshots=builders.weights(path=folder))

    releases = {
        "unlimited": release({}),
        "default": media.limited(release({})),
        "empty list": media.limited(release({media.DOMAINS: []})),
        "listed": media.limited(release({media.DOMAINS: ["localhost"]})),
    }

    def answer(request):
        return (302, b"", {"Location": f"{inside}/picture"}) if request.route == "/moved" else PICTURE

    with serving(answer) as inside:
        listed = inside.replace("127.0.0.1", "localhost")
        urls = {
            "data": f"data:image/x-portable-pixmap;base64,{base64.b64encode(PICTURE).decode()}",
            "inside": f"{inside}/picture",
            "listed": f"{listed}/picture",
            "redirected": f"{listed}/moved",
            "file": (root / "picture.ppm").as_uri(),
        }
        env = {"PATH": os.defpath, "HOME": str(root), "VLLM_TARGET_DEVICE": "cpu", "HF_HUB_OFFLINE": "1"}
        given = {name: {"argv": each.argv, "env": each.env} for name, each in releases.items()}
        argv = [OFFICIAL_ENGINE / "bin/python", "-B", "-c", FETCH, json.dumps([given, urls])]
        subprocess.run(argv, cwd=root, env=env, check=True)
    return json.loads((root / "taken.json").read_text())


@pytest.mark.parametrize(
    ("release", "kinds"),
    [
        ("unlimited", ["data", "inside", "listed", "redirected"]),
        ("default", ["data"]),
        ("empty list", ["data"]),
        ("listed", ["data", "listed"]),
    ],
)
def test_what_the_engine_takes(taken, release, kinds):
    assert taken[release] == kinds
