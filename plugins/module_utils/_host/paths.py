"""The fixed places on a host. Large things (engines, weights, caches) go where the roles' variables say."""

from __future__ import annotations

from pathlib import Path

UNITS = Path("/etc/systemd/system")
GATEWAY_SERVERS = Path("/etc/modelops-vllm/gateway/servers.cfg")
GATEWAY_NAMES = GATEWAY_SERVERS.with_name("names.map")
GATEWAY_SETTINGS = GATEWAY_SERVERS.with_name("haproxy.cfg")
GATEWAY_LOADED = Path("/run/modelops-vllm-gateway")  # a copy of the files that the running gateway has accepted
GATEWAY_SOCKET = Path("/run/vllm-gateway/admin.sock")

ROUTER = Path("/etc/modelops-vllm/router")
# Outside STATE, so that they survive its loss, or its return from a backup.
RECORD_COPY = Path("/etc/modelops-vllm/record-copy.json")
DRAINED = Path("/etc/modelops-vllm/drained.json")
GUARD = Path("/usr/local/lib/modelops-vllm/check-engine")
GUARD_DROP_INS = Path("/usr/local/lib/systemd/system")
NEEDRESTART = Path("/etc/needrestart/conf.d/modelops-vllm.conf")  # the role vllm_host writes it
UV_LOGINS = Path("/root/.local/share/uv/credentials/credentials.toml")

STATE = Path("/var/lib/modelops-vllm")
RECORD = STATE / "record.json"
OUTCOMES = STATE / "outcomes.json"  # apart from the record, which only the holder of the lock may write
HISTORY = STATE / "history.json"
QUALITY = STATE / "quality"
BISECTIONS = STATE / "bisections"
AGENT = STATE / "agent.pyz"
PLUGIN = STATE / "plugin"
BUILDS = STATE / "builds"  # hashes of engines' files, which can be taken again
FOLDERS = STATE / "folders"  # likewise, of the operator's folders of weights
DRIVER = STATE / "driver"  # a copy of the driver's libraries, for engines from images
# Only on the nodes of a group.
NODE = STATE / "node.json"
FOLLOWING = STATE / "following.json"

# A switch in progress lives in memory only: a reboot forgets it, and a full disk cannot block its rollback.
RUNTIME = Path("/run/modelops-vllm")
MUTEX = RUNTIME / "mutex"
HISTORY_LOCK = RUNTIME / "history.lock"
LEASE = RUNTIME / "lease.json"
SWITCH = RUNTIME / "switch.json"
JOB = RUNTIME / "job.json"
ASKED = RUNTIME / "asked.json"  # when the controller last asked how a start is going
ASLEEP = RUNTIME / "asleep"  # a file for each unit that sleeps
TURNS = RUNTIME / "turns.json"
WATCHDOG = RUNTIME / "watchdog.json"
LAST_SYNCED = RUNTIME / "last-synced.json"  # when a worker was last level with its head
