"""Small, whole values for tests. Each takes the fields that a test cares about."""

import json
from dataclasses import replace

from ansible_collections.modelops.vllm.plugins.module_utils._base import values
from ansible_collections.modelops.vllm.plugins.module_utils._spec import options
from ansible_collections.modelops.vllm.plugins.module_utils._spec.deployment import Deployment, Replica, label
from ansible_collections.modelops.vllm.plugins.module_utils._spec.observed import Health, Observed, Service
from ansible_collections.modelops.vllm.plugins.module_utils._spec.record import Record
from ansible_collections.modelops.vllm.plugins.module_utils._spec.release import Release, Snapshot
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout.attempt import Attempt, Command, Outcome

DIGESTS = dict.fromkeys(("gateway", "certificate", "agent", "tools"), "same")
WANTS = {"batches": ["1", "2", "4"], "max_hosts": 0, "take_back": False, "strict": False, "workflow": False}


def engine(path="/engines/e", **fields):
    name = str(path).rpartition("/")[2]
    return {"id": name, "path": str(path), "version": "0.35.0", "source": "0.35.0", "variant": "", **fields}


def weights(repo="a/b", commit="c" * 40, path=None):
    return (Snapshot(repo, commit, str(path or f"/hub/{repo}/{commit}"), "main"),)


def release(name="m", **fields):
    usual = Release(name, "tp1", engine(), weights(), {}, {}, user="vllm", home="/h", address="127.0.0.1")
    return replace(usual, **fields)


def released(spec, build, commit):
    """What staging makes of a spec, on this build of vLLM and with this commit of each repository."""
    snapshots = tuple(
        Snapshot(each.repo, commit, f"/hub/{each.repo}/{commit}", each.profile_revision) for each in spec.snapshots
    )
    serve = options.merge(spec.serve, {"speculative-config.model": snapshots[1].path} if snapshots[1:] else {})
    kept = {name: getattr(spec, name) for name in ("layout", "env", "smoke", "bench", "request")}
    return release(
        spec.name, engine=engine(f"/engines/{build}", source=build), snapshots=snapshots, serve=serve, **kept
    )


def replicas(*units, gpus=(0,), port=18100):
    return tuple(Replica(unit, port + number, list(gpus), text=unit) for number, unit in enumerate(units))


def deployment(of="m", **fields):
    """`of` is a release, or the name of one."""
    of = release(of) if isinstance(of, str) else of
    return replace(Deployment(of.id, of, replicas(f"vllm-{of.name}.service")), **fields)


def record(*served, **fields):
    """Newest first. Each is a deployment or a name, and the first may be None."""
    current, *history = [deployment(each) if isinstance(each, str) else each for each in served] or [None]
    return replace(Record(current, tuple(history), None), **fields)


def service(known=None, **fields):
    """One that is just as its record says."""
    known = known or record()
    urls = known.current.urls if known.current else []
    units = {each.unit: Health.ANSWERS for each in known.current.replicas} if known.current else {}
    routes = [url.removeprefix("http://") for url in urls]
    return replace(Service(known, label(known.current), urls, units, routes), **fields)


def observed(found=None, **fields):
    """`found` is the service `default`, or its record."""
    services = {"default": found if isinstance(found, Service) else service(found)}
    system = {"id": "debian", "version": "12", "family": "debian"}
    usual = Observed(services, digests=DIGESTS, gateway={"is_key_same": True}, system=system, machine="x86_64")
    return replace(usual, **fields)


def attempt(host="a", outcome=Outcome.STAGED, seen=None, wants=(), **fields):
    """`seen` is what was observed on the host, or its one service, or that one's record."""
    seen = seen if isinstance(seen, Observed) else observed(seen)
    usual = Attempt(host, Command.PIVOT, {"id": host, "owner": "a test"}, outcome=outcome, wants=WANTS | dict(wants))
    return replace(
        usual, **{"seen": json.dumps(values.to_json(seen)), "serving": seen.services["default"].serving, **fields}
    )


def fleet(*attempts):
    return {each.host: each for each in attempts}
