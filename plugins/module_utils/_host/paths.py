"""The fixed places on a host. Large things (engines, weights, caches) go where the roles' variables say."""

from __future__ import annotations

from pathlib import Path

UNITS = Path("/etc/systemd/system")
GATEWAY_SERVERS = Path("/etc/modelops-vllm/gateway/servers.cfg")
GATEWAY_SOCKET = Path("/run/vllm-gateway/admin.sock")

STATE = Path("/var/lib/modelops-vllm")
RECORD = STATE / "record.json"
AGENT = STATE / "agent.pyz"
PLUGIN = STATE / "plugin"
# Only on the nodes of a group.
NODE = STATE / "node.json"
FOLLOWING = STATE / "following.json"

# A switch in progress lives in memory only: a reboot forgets it, and a full disk cannot block its rollback.
RUNTIME = Path("/run/modelops-vllm")
MUTEX = RUNTIME / "mutex"
LEASE = RUNTIME / "lease.json"
SWITCH = RUNTIME / "switch.json"
JOB = RUNTIME / "job.json"
WATCHDOG = RUNTIME / "watchdog.json"
SETTLED = RUNTIME / "settled.json"  # when a worker was last level with its head
