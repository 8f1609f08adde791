"""Unset means keep: the layout and the speculation that the operator gave for a model stay until they give others.

Where the record does not say who chose, whatever differs from the profile counts as the operator's.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils._spec import options
from ...module_utils._spec.layout import Layout
from ...module_utils._spec.release import Release, Request
from .profile import Profile
from .written import SPECULATIVE

Gpus = Sequence[Mapping[str, Any]]


def layout(release: Release, profile: Profile, gpus: Gpus) -> str:
    """Empty if the operator gave none."""
    if release.request and (release.request.layout or _says_who_chose(release.request, profile)):
        return release.request.layout
    # The fit keeps one that the profile leaves open, but it needs cards.
    own = _own_layout(profile, gpus)
    return release.layout if str(own or Layout()) != release.layout and (own or not gpus) else ""


def speculation(release: Release, profile: Profile, gpus: Gpus) -> bool | None:
    """Likewise None."""
    own, speculates = _serve(profile, gpus).get(SPECULATIVE), SPECULATIVE in release.serve
    if release.request and (release.request.speculative is not None or _says_who_chose(release.request, profile)):
        given = release.request.speculative
    else:
        given = speculates if speculates != bool(own) else None
    can_speculate = own or any(each.speculative for each in profile.layers(gpus))
    return None if given and not can_speculate else given


def _says_who_chose(request: Request, profile: Profile) -> bool:
    """An exported profile holds the operator's choices as its own, and they outlast a return to the plain one."""
    return bool(profile.engine) or "engine" not in request.profile


def _own_layout(profile: Profile, gpus: Gpus) -> Layout | None:
    stated = next((each.layout for each in reversed(profile.layers(gpus)) if each.layout), None)
    return stated or Layout.named_in(_serve(profile, gpus))


def _serve(profile: Profile, gpus: Gpus) -> options.Options:
    return options.merge(*(each.serve for each in profile.layers(gpus)))
