"""What `engine=` can name, and where vLLM's wheel index keeps it."""

from __future__ import annotations

import platform
import re
from collections.abc import Sequence
from typing import Literal
from urllib.parse import unquote, urljoin, urlsplit

from .._base.errors import Refusal
from .._base.secrets import require_no_login
from .._base.web import HttpRefusal, get_json
from .registry import Reference

INDEX = "https://wheels.vllm.ai"

Kind = Literal["nightly", "commit", "version", "url", "wheel", "folder", "image"]

FORMS: dict[Kind, str] = {
    "nightly": r"nightly",
    "commit": r"[0-9a-f]{40}",
    "version": r"v?\d+\.\d+\.\d+[a-z0-9.]*",
    "url": r"https?://\S+\.whl(#\S*)?",
    "wheel": r"/.+\.whl",
    "folder": r"/[\w@+./-]+",
}


def kind_of(source: str) -> Kind:
    if is_image(source):
        return "image"
    remedy = "Put the login in root's .netrc on the hosts, or copy the wheel there and give its path."
    if source.startswith("docker:"):
        remedy = "Put the login in vllm_engine_registry_logins."
    require_no_login("The engine's URL", source, remedy)
    for kind, form in FORMS.items():
        if re.fullmatch(form, source):
            return kind
    raise Refusal(
        f"engine={source} names no vLLM build.",
        "Give nightly, a version such as 0.35.0, all 40 characters of a commit, the URL of a wheel,"
        " the absolute path on the host of a wheel or an environment, docker://IMAGE:TAG, or oci-archive:/PATH.",
    )


def is_image(source: str) -> bool:
    return Reference.parse(source) is not None


def can_move(source: str) -> bool:
    """Whether it may name another build tomorrow, and is looked up once for the whole fleet."""
    image = Reference.parse(source)
    return not image.digest if image else source == "nightly"


def wheel_version(location: str) -> str:
    name = unquote(urlsplit(location).path if "://" in location else location).rpartition("/")[2]
    found = re.fullmatch(r"vllm-([\w.+!]+)-.+\.whl", name)
    if not found:
        raise Refusal(f"{name} is not named like a vLLM wheel.", "Keep its name: vllm-VERSION-TAGS.whl.")
    return found[1]


def build_index(index: str, build: str, variant: str) -> str:
    """The index of one build: nightly, a commit or a version."""
    require_no_login("The engine's index", index)
    return "/".join(filter(None, [index.rstrip("/"), build, variant]))


def find_wheel(index: str, build: str, variants: Sequence[str]) -> tuple[str, str] | None:
    """The first of the variants that has a wheel for this machine, and that wheel's address."""
    for variant in variants:
        listing = f"{build_index(index, build, variant)}/vllm/metadata.json"
        try:
            wheels = get_json(listing)
        except HttpRefusal as refusal:
            # The index is an S3 bucket, which can answer 403 for what it lacks.
            if refusal.status not in (403, 404):
                raise
            continue
        try:
            for wheel in wheels:
                if wheel["platform_tag"] == "any" or wheel["platform_tag"].endswith(platform.machine()):
                    return variant, urljoin(listing, wheel.get("url") or wheel["path"]).replace("+", "%2B")
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise Refusal(f"{listing} is not a list of wheels.", "Check vllm_engine_index.") from error
    return None


def require_wheel(index: str, build: str, variants: Sequence[str]) -> tuple[str, str]:
    if not (found := find_wheel(index, build, variants)):
        names = " or ".join(variant or "the default variant" for variant in variants)
        cause = f"There is no such vLLM build: {index} has no {platform.machine()} wheel of {build} in {names}."
        if "" not in variants and variants[0].startswith("cu12"):
            raise Refusal(cause, "CUDA 12 builds ended with 0.32.0. Choose that, or install driver 580 or newer.")
        raise Refusal(cause, "Wheels appear an hour or two after a merge, and not in every variant. Choose another.")
    url = found[1]
    named = re.search(r"\+g([0-9a-f]{7,})", wheel_version(url))
    if named and kind_of(build) == "commit" and not build.startswith(named[1]):
        raise Refusal(f"The index offers {wheel_version(url)} as the build of commit {build}.", "Repair the mirror.")
    return found


def nightly_commit(index: str, variants: Sequence[str]) -> str:
    """The nightly index holds only the newest wheel, but points into that commit's folder, which stays."""
    if variants[0] and not variants[0].startswith("cu"):
        return _commit_of(require_wheel(index, "nightly", variants)[1])
    # The nightly of a CUDA that is no longer built stays up, months old. So the default one says what is newest.
    newest = _commit_of(require_wheel(index, "nightly", list(dict.fromkeys(["", *variants])))[1])
    is_chosen = len(variants) == 1 and variants[0]
    if is_chosen and not find_wheel(index, newest, variants) and (own := find_wheel(index, "nightly", variants)):
        raise Refusal(
            f"The nightly of the variant {variants[0]} is {wheel_version(own[1])}, and vLLM's nightly is at {newest}.",
            "That variant may no longer be built. Unset vllm_engine_variant, or give engine= a version or a commit.",
        )
    return newest


def _commit_of(url: str) -> str:
    found = re.search(r"/([0-9a-f]{40})/", url)
    if not found:
        raise Refusal(f"The nightly wheel {url} does not name its commit.", "Give engine= a commit or a version.")
    return found[1]
