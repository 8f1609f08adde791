"""What `engine=` can name, and where vLLM's wheel index keeps it."""

from __future__ import annotations

import platform
import re
from typing import Literal
from urllib.parse import unquote, urljoin, urlsplit

from .._errors import Refusal
from .._web import HttpRefusal, get_json

INDEX = "https://wheels.vllm.ai"

Kind = Literal["nightly", "commit", "version", "url", "wheel", "folder"]

FORMS: dict[Kind, str] = {
    "nightly": r"nightly",
    "commit": r"[0-9a-f]{40}",
    "version": r"v?\d+\.\d+\.\d+[a-z0-9.]*",
    "url": r"https?://\S+\.whl(#\S*)?",
    "wheel": r"/.+\.whl",
    "folder": r"/[\w@+./-]+",
}


def kind_of(source: str) -> Kind:
    if re.match(r"https?://([^/]*@|.*\?)", source):
        raise Refusal(
            "The engine's URL holds a login or a query, which would show in process lists and logs.",
            "Put the login in root's .netrc on the hosts, or copy the wheel there and give its path.",
        )
    for kind, form in FORMS.items():
        if re.fullmatch(form, source):
            return kind
    raise Refusal(
        f"engine={source} names no vLLM build.",
        "Give nightly, a version such as 0.35.0, all 40 characters of a commit, the URL of a wheel,"
        " or the absolute path on the host of a wheel or an environment.",
    )


def wheel_version(location: str) -> str:
    name = unquote(urlsplit(location).path if "://" in location else location).rpartition("/")[2]
    found = re.fullmatch(r"vllm-([\w.+!]+)-.+\.whl", name)
    if not found:
        raise Refusal(f"{name} is not named like a vLLM wheel.", "Keep its name: vllm-VERSION-TAGS.whl.")
    return found[1]


def build_index(index: str, build: str, variant: str) -> str:
    """The index of one build: nightly, a commit or a version."""
    return "/".join(filter(None, [index.rstrip("/"), build, variant]))


def wheel_url(index_of_build: str) -> str:
    listing = f"{index_of_build}/vllm/metadata.json"
    try:
        wheels = get_json(listing)
    except HttpRefusal as refusal:
        if refusal.status not in (403, 404):
            raise
        remedy = (
            "Wheels appear an hour or two after a merge, and not in every variant. Choose another build or variant."
        )
        raise Refusal(f"There is no such vLLM build: {listing} was not found.", remedy) from refusal
    for wheel in wheels if isinstance(wheels, list) else []:
        if wheel.get("platform_tag", "").endswith(platform.machine()):
            return urljoin(listing, wheel.get("url") or wheel["path"]).replace("+", "%2B")
    raise Refusal(f"{listing} lists no wheel for {platform.machine()}.", "Choose another build or variant.")


def nightly_commit(index: str, variant: str) -> str:
    """The nightly index holds only the newest wheel, but points into that commit's folder, which stays."""
    url = wheel_url(build_index(index, "nightly", variant))
    found = re.search(r"/([0-9a-f]{40})/", url)
    if not found:
        raise Refusal(f"The nightly wheel {url} does not name its commit.", "Give engine= a commit or a version.")
    return found[1]
