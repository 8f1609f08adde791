"""Which of a host's services a run is about."""

from __future__ import annotations

from ...module_utils._base.errors import Refusal
from ...module_utils._spec.observed import Observed
from ...module_utils._spec.release import DEFAULT_SERVICE
from .._desired.declared import Declared
from .attempt import Command

# These are given a model. The others take the releases from the records.
WISHING = (Command.PIVOT, Command.PLAN, Command.SWEEP, Command.BISECT)
ABOUT_ONE = (Command.SWEEP, Command.BISECT, Command.EXPORT, Command.REMOVE, Command.PRUNE, Command.UNINSTALL)


def wished(declared: Declared, command: Command) -> list[str]:
    """Those whose input can be checked before a host is asked."""
    if command == Command.UNINSTALL and declared.asked_for:
        raise Refusal("An uninstall takes all of a host's services.", "Use the remove playbook for one of them.")
    if command in ABOUT_ONE:
        return [declared.asked_for or DEFAULT_SERVICE]
    if command not in (*WISHING, Command.STATUS):
        return []
    return [declared.target] if declared.target else list(dict.fromkeys([*declared.present, *declared.entries]))


def services(declared: Declared, command: Command, host: Observed) -> list[str]:
    """In the order of their switches. Those that leave come first, and new ones last, since they may need the room."""
    serving = [name for name, each in host.services.items() if each.record.current or each.dispute]
    if declared.asked_for or command in ABOUT_ONE or (command in WISHING and declared.target):
        return [declared.asked_for or DEFAULT_SERVICE]
    if command == Command.ROLLBACK and declared.pivot["rollback_to"]:
        return [DEFAULT_SERVICE]
    names = [*serving, *wished(declared, command)] if declared.entries else serving
    if command == Command.HISTORY or (command == Command.ROLLBACK and not names) or command == Command.LOGS:
        names = [name for name, each in host.services.items() if each.record.served or each.record.last_rollback]
    ordered = sorted(
        set(names),
        key=lambda name: (declared.state(name) != "absent", name not in serving, name != DEFAULT_SERVICE, name),
    )
    return ordered or [DEFAULT_SERVICE]
