"""What a router has to know of this host."""

from __future__ import annotations

from typing import Any

from .._host import certificate, paths
from .._service import gateway, gateway_settings
from .._service.store import ServiceStore
from .._spec.deployment import is_worker


def describe(store: ServiceStore) -> dict[str, Any]:
    host, serving = store.host, [it for each in store.all() if (it := each.current()) and not is_worker(it)]
    bind = gateway_settings.BIND.search(host.disk.read(paths.GATEWAY_SETTINGS))
    public = certificate.public_part(gateway_settings.CERTIFICATE) if bind and bind["tls"] else ""
    return {
        "is_routable": gateway.is_routable(host),
        "bind": bind["address"] if bind else "",
        "port": int(bind["port"]) if bind else 0,
        "names": {name: each.release.service for each in serving for name in each.release.names},
        "certificate": public,
        "issued_to": certificate.issued_to(gateway_settings.CERTIFICATE) if public else "",
    }
