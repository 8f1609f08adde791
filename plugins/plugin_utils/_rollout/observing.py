"""The first step of every run: check one host's input, look at the host, and work out what it should serve."""

from __future__ import annotations

import json
import re
import time
import uuid
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...module_utils._base import fs, values
from ...module_utils._base.checks import check
from ...module_utils._base.errors import Refusal
from ...module_utils._engine import source
from ...module_utils._host import gpu_health
from ...module_utils._host.hardware import Hardware
from ...module_utils._spec.deployment import details, id_of
from ...module_utils._spec.observed import Observed
from ...module_utils._spec.release import DEFAULT_SERVICE
from .._desired.catalog import stored_checkpoints
from .._desired.plan import Settings
from .._desired.spec import ServiceSpec
from .._desired.wishes import VARIABLES, CannotSpeculate, Wishes
from .._gateway import protection, routes, teams
from .._variable_rules import FOLDER, FOLDER_RULE
from .._variables import COLLECTION
from . import choosing, folders, workflow
from .attempt import Attempt, Command, Outcome
from .run import Result, Run

# The variables that later steps read, by role. A later play would lack those that only the first one was given.
WANTED = {
    "vllm_pivot": (
        *(
            "batches",
            "max_unavailable",
            "take_back",
            "waive",
            "workflow",
            "staged",
            "rollback_to",
            "share_compile_cache",
        ),
        *("before_switch", "after_switch", "prune_keep", "uninstall_weights", "logs_of", "lines"),
    ),
    "vllm_service": ("group", "node_interface", "node_address", "node_port", "gpus", "address", "take_over"),
    "vllm_host": ("dir", "environment", "require_gpus"),
}
NOT_THE_HOSTS = ("source", "leader", "registry_logins")
LOOK_AGAIN_EVERY = 5


def observe(run: Run) -> Attempt:
    owner = f"{run.owner} started at {time.strftime('%F %T', time.gmtime())} UTC"
    holder = {"id": uuid.uuid4().hex, "owner": owner, "who": run.who, "command": run.arguments["command"]}
    attempt = Attempt(run.host, Command(run.arguments["command"]), holder)
    try:
        if not run.inventory["all"] and not (
            attempt.command == Command.PLAN and run.variables("vllm_pivot")["hardware"]
        ):
            raise Refusal(
                "The inventory has no hosts.", "Give one with -i, or copy inventory/example to inventory/fleet."
            )
        run.check_names()
        attempt = replace(attempt, holder={**holder, "reason": run.variables("vllm_pivot")["reason"]})
        wished = choosing.wished(run.declared, attempt.command)
        attempts = [_begun(run.about(name), replace(attempt, service=name)) for name in wished or [attempt.service]]
        attempt = attempts[0]
        wishes = {each.service: _wishes(run.about(each.service), each) for each in attempts if each.service in wished}
        found = _look(run, attempt)
        if found.get("failed"):
            return attempt.ends(Outcome.LOST if found.get("is_out_of_reach") else Outcome.REFUSED, found["msg"])
        attempt = replace(attempt, seen=json.dumps(found))
        names = choosing.services(run.declared, attempt.command, attempt.observed)
        attempts = [_seen(run.about(name), replace(attempt, service=name), wishes.get(name)) for name in names]
        return replace(attempts[0], services=names).with_all(attempts)
    except Refusal as refusal:
        return attempt.ends(Outcome.REFUSED, str(refusal))


def _begun(run: Run, attempt: Attempt) -> Attempt:
    return replace(attempt, wants={**_wants(run, attempt.command), "state": run.declared.state(attempt.service)})


def _seen(run: Run, attempt: Attempt, wishes: Wishes | None) -> Attempt:
    attempt = _begun(run, attempt)
    attempt = replace(
        attempt, serving=attempt.found.serving, serving_id=id_of(attempt.before), details=details(attempt.before)
    )
    if attempt.command == Command.PIVOT or attempt.wants["strict"]:
        attempt = replace(attempt, settings=_settings(run))
    # Without a model, there is nothing to make a service of.
    has_nothing = attempt.service != DEFAULT_SERVICE and not (attempt.before or run.variables("vllm_pivot")["model"])
    return _desiring(run, attempt, wishes) if wishes and not has_nothing else attempt


def _question(run: Run) -> dict[str, Any]:
    """What the host has to be told before it can take its digests."""
    gateway = run.variables("vllm_gateway")
    certificate = [path for path in (gateway["tls_certificate"], gateway["tls_key"]) if path]
    return {"certificate": certificate, "tools": f"{run.variables('vllm_host')['dir']}/tools"}


def with_this_plays_wants(run: Run, attempt: Attempt) -> Attempt:
    """What concerns only the switch can also be given to the play that switches."""
    pivot = run.variables("vllm_pivot")
    given = {name: pivot[name] for name in ("before_switch", "after_switch", "take_back") if pivot[name]}
    limit = {"max_hosts": int(pivot["max_hosts"])} if pivot["max_hosts"] else {}
    return replace(attempt, wants={**attempt.wants, **given, **limit})


def _wants(run: Run, command: Command) -> dict[str, Any]:
    pivot, service = run.variables("vllm_pivot"), run.variables("vllm_service")
    wants = {name: run.variables(role)[name] for role, names in WANTED.items() for name in names}
    is_strict = pivot["strict"] and (command == Command.STATUS or (command == Command.PIVOT and run.check_mode))
    hardware = pivot["hardware"] if command == Command.PLAN else ""
    return {
        **wants,
        "strict": is_strict,
        "hardware": hardware,
        "nodes": (pivot["nodes"] or 1) if hardware else len(run.inventory.get(service["group"], [])) or 1,
        "max_hosts": int(pivot["max_hosts"] or 0),
        "asked": {name: pivot[name] for name in ("engine", "revision")},
        "shape": [pivot[name] for name in ("model", "layout", "speculative")],
        "python": f"{_question(run)['tools']}/bin/python",
        "question": _question(run),
        "switch": service,
        "staging": {"gpus": service["gpus"]},
    }


def _wishes(run: Run, attempt: Attempt) -> Wishes | None:
    """All that can be refused without a host."""
    pivot = run.variables("vllm_pivot")
    if attempt.wants["state"] == "absent" or not (
        attempt.command in choosing.WISHING or (attempt.wants["strict"] and pivot["model"])
    ):
        return None
    model, gateway = run.variables("vllm_model"), run.variables("vllm_gateway")
    wishes = Wishes(
        {name: run.variables(role)[name] for role, names in VARIABLES.items() for name in names}
        | {"service": attempt.service}
    )
    if attempt.command != Command.PLAN:
        if not re.fullmatch(FOLDER, model["cache_dir"]):
            raise Refusal(f"vllm_model_cache_dir {FOLDER_RULE}")
        if lacks := protection.lacking(gateway):
            raise Refusal(" ".join(lacks))
        routes.rules(gateway["extra_routes"])
    return wishes


def _look(run: Run, attempt: Attempt) -> Result:
    if attempt.wants["hardware"]:
        if attempt.wants["workflow"]:
            raise Refusal("A workflow plans for the hosts that it will switch, and hardware is set.", "Leave it empty.")
        return {**values.to_json(Observed()), "gpus": Hardware.parse(attempt.wants["hardware"]).gpus}
    service, key = run.variables("vllm_service"), run.variables("vllm_gateway")["api_key"]
    keys = teams.keys_file(teams.read(run.variables("vllm_gateway")["api_keys"]))
    asked = {
        **attempt.wants["question"],
        "stall_timeout": service["stall_timeout"],
        "key_sha256": key and fs.digest_of(key.encode()),
        "teams_sha256": keys and fs.digest_of(keys.encode()),
    }
    found = run.call("vllm_host_info", asked, 0)
    # A job of the workflow that was killed leaves its lock behind, and perhaps a switch that the host is still undoing.
    deadline = time.monotonic() + service["revert_after"] + service["start_timeout"]
    is_undoing = attempt.command == Command.ROLLBACK and attempt.wants["workflow"]
    while is_undoing and (found.get("locked_by") or found.get("switching")) and time.monotonic() < deadline:
        time.sleep(LOOK_AGAIN_EVERY)
        found = run.call("vllm_host_info", asked, 0)
    if not found.get("failed") and found["system"]["family"] == "other":
        raise Refusal(f"This host runs {found['system']['id']}.", "Use Ubuntu, Debian or a member of the RHEL family.")
    return {
        name: value for name, value in found.items() if name != "invocation" and not name.startswith(("_", "ansible"))
    }


def _desiring(run: Run, attempt: Attempt, wishes: Wishes) -> Attempt:
    """The result's `others` are the hosts outside this run that the next task is to look at."""
    observed = attempt.observed
    if not observed.gpus and attempt.command in (Command.PIVOT, Command.SWEEP, Command.BISECT):
        gpu_health.require_one(0, observed.host.get("lost_gpus", []))
        if attempt.wants["require_gpus"]:
            remedy = "Install the NVIDIA driver, or set vllm_host_require_gpus=false for a CPU engine."
            raise Refusal("nvidia-smi shows no card here.", remedy)
    is_joining = not attempt.wants["hardware"] and wishes.looks_to_others(
        observed, attempt.found.record, attempt.wants["nodes"]
    )
    if is_joining or run.variables("vllm_pivot").get("needs_kin"):
        run.result["others"] = run.outside()
    if not is_joining:
        attempt = with_spec(run, attempt, wishes, {})
        return _ready_to_resolve(run, attempt, attempt.wanted)
    attempt = replace(attempt, wishes=dict(wishes.given))
    try:
        alone = wishes.spec(observed, attempt.found.record, attempt.wants["nodes"])
    except Refusal:  # it may have to take its model from the others, and otherwise the plan says why not
        return attempt
    return _ready_to_resolve(run, attempt, alone)


def _ready_to_resolve(run: Run, attempt: Attempt, spec: ServiceSpec) -> Attempt:
    """The result's `has_tag` makes the next task install skopeo, on the host that will look the tag up."""
    if attempt.command == Command.PLAN and not attempt.wants["workflow"]:
        return attempt
    engine, is_to_install = spec.engine.source, attempt.command in (Command.PIVOT, Command.SWEEP) and not run.check_mode
    if is_to_install and engine.startswith("docker:") and source.can_move(engine):
        run.result["has_tag"] = True
    return folders.examined(run, attempt, spec)


def with_spec(run: Run, attempt: Attempt, wishes: Wishes, others: Mapping[str, Observed]) -> Attempt:
    try:
        spec = wishes.spec(attempt.observed, attempt.found.record, attempt.wants["nodes"], others)
    except CannotSpeculate as refusal:
        if attempt.command != Command.PLAN:
            raise
        # A plan goes on, since it can say which methods there are.
        attempt = attempt.with_gates({"model": [check("speculation", "fail", refusal.cause, refusal.remedy)]})
        return with_spec(run, attempt, Wishes({**wishes.given, "speculative": False}), others)
    if attempt.command == Command.PIVOT and attempt.wants["workflow"]:
        # The survey still says `nightly` here, since a workflow's variables beat its artifacts.
        spec = workflow.as_resolved(
            spec, attempt.wants["asked"], run.variables("vllm_pivot")["resolved"], attempt.title
        )
    stored = stored_checkpoints([each.repo for each in spec.snapshots]) if attempt.command == Command.PLAN else {}
    return replace(attempt, wishes=None, spec=spec, stored=stored)


def _settings(run: Run) -> Settings:
    host, engine, model, service, gateway = (
        run.variables(f"vllm_{role}") for role in ("host", "engine", "model", "service", "gateway")
    )
    code = (path for folder in ("plugins", "roles") for path in sorted((COLLECTION / folder).rglob("*.*")))
    limits = {f"team {each.name}": [each.services, each.rate] for each in teams.read(gateway["api_keys"])}
    parts = {
        # The key is compared on the host, since anyone can read a fingerprint.
        "gateway": {
            **_without(gateway, "api_key", "api_keys", "allow_open", "allow_plain", "trust_file", "router_port"),
            **limits,
        },
        "watchdog": service["hang_timeout"],
        "host": [_without(host, "environment"), _without(engine, *NOT_THE_HOSTS), model["cache_dir"]],
        "hub": [model["endpoint"], bool(model["token"])],
        "service": [_without(service, "renew_units", "take_over"), run.variables("vllm_pivot")["waive"]],
        # Another service can make this one share its card.
        "neighbours": {name: run.declared.entries.get(name, {}).get("gpus") for name in run.declared.entries},
        "collection": [fs.digest(path) for path in code if path.is_file() and path.suffix != ".pyc"],
    }
    return Settings(
        address=service["address"],
        first_port=service["first_port"],
        gpus=service["gpus"],
        renew_units=service["renew_units"],
        fingerprint={name: fs.fingerprint(part)[:16] for name, part in parts.items()},
        is_always_staged=bool(service["take_over"]) or model["verify"] != "auto",
    )


def _without(variables: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in variables.items() if name not in names}
