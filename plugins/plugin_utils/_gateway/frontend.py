"""What the gateway's template needs besides its variables. No key is in it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...module_utils._service import gateway_files as files
from ...module_utils._spec.release import DEFAULT_SERVICE
from . import routes, teams

REQUESTS = "modelops_vllm_team_requests_total"


def of(settings: Mapping[str, Any]) -> dict[str, Any]:
    found = teams.read(settings["api_keys"])
    counted = [*(each.name for each in found), *([teams.NO_TEAM] if found and settings["api_key"] else [])]
    heading = [f"# HELP {REQUESTS} Requests that came with a team's key.", f"# TYPE {REQUESTS} counter"]
    series = [f'{REQUESTS}{{team="{name}"}} %[str({name}),table_http_req_cnt(clients)]' for name in counted]
    return {
        "routes": [rule._asdict() for rule in routes.rules(settings["extra_routes"])],
        "teams": [{"name": each.name, "services": each.services, "rate": each.rate} for each in found],
        "metrics": files.metrics(DEFAULT_SERVICE),
        "team_metrics": "".join(f"{line}\n" for line in (*heading, *series)),
        "never": routes.NEVER,
        "largest_body": files.LARGEST_BODY,
        "usual_buffer": files.USUAL_BUFFER,
        "large_buffer": files.BUFFER,
        "ready": files.READY,
        "readiness": files.readiness(DEFAULT_SERVICE),
        "model_header": files.MODEL_HEADER,
        "engines_503": files.ENGINES_503,
    }
