"""The collection's promise, held against what the simulated engines and the gateway really do."""

from functools import lru_cache

from ansible_collections.modelops.vllm.plugins.module_utils._host import paths

from .haproxy import servers_in


class Broken(BaseException):
    """No Exception, so that the code under test cannot take it for a failure of its own and recover."""


@lru_cache(maxsize=256)
def routes_in(text):
    return [(address, port) for address, port, is_open in servers_in(text).values() if is_open]


class Promise:
    def __init__(self, machine):
        self.machine = machine
        self.passed = set()  # the identities of the engines that went through the gates
        self.has_served = False
        self.is_drained = False  # from when the operator is told so until they ask for a resume
        self._relied_on = []  # the engines that clients last heard
        self._neighbours = {}  # likewise, for each other service
        self._may_stop = set()  # identities
        self._service, self._removed = "default", set()

    @property
    def is_excused(self):
        """From serving, since the build that passed is gone."""
        current = self.machine.store.current()
        return bool(current and current.build not in ("", self.machine.build))

    def fail(self, what):
        raise Broken(f"On {self.machine.name}, {what}.\n{self.machine.world.story()}")

    def expect_switch(self, service="default"):
        self._may_stop, self._service = set(self.passed), service

    def expect_removal(self, service):
        self._removed.add(service)

    def watch(self):
        machine = self.machine
        # The gateway can be reloaded at any moment, so the routes in its file count too.
        for at in (*machine.haproxy.routes, *routes_in(machine.disk.read(paths.GATEWAY_SERVERS))):
            if (engine := machine.engine_at(at)) and not self._has_passed(engine):
                self.fail(f"a route leads to {engine.unit.name}, which has not passed its gates")
        if self.is_drained and machine.haproxy.is_running and not machine.haproxy.is_drained:
            self.fail("the gateway of a drained host lets clients in")
        if heard := machine.heard:
            self._relied_on, self.has_served = heard, True
        for name in {each.service for each in machine.engines} - {"default"}:
            if heard := machine.heard_from(name):
                self._neighbours[name] = heard
                continue
            was_heard = any(each.answers for each in self._neighbours.get(name, ()))
            if was_heard and machine.haproxy.is_running and name not in (self._service, *self._removed):
                self.fail(f"clients lost {name} for the sake of {self._service}")

    def before_stop(self, processes):
        """Only a switch that was asked for may stop what serves, and only if it cannot start side by side."""
        for engine in self.machine.engines:
            if engine.process in processes and self._is_needed(engine):
                if engine.service in self._removed:
                    continue
                if engine.service != self._service:
                    self.fail(f"{engine.unit.name} was stopped for the sake of {self._service}")
                pending = self.machine.disk.read_json(paths.SWITCH) or {}
                is_planned = pending.get("in_place") or self.machine.disk.exists(paths.NODE)
                if not (is_planned and engine.identity in self._may_stop):
                    self.fail(f"{engine.unit.name} was stopped while it answered clients")

    def at_rest(self):
        machine, current = self.machine, self.machine.store.current()
        self._may_stop = set()
        if self.is_excused:
            return
        for each in machine.store.neighbours():
            heard = [engine.unit.name for engine in machine.heard_from(each.release.service)]
            if heard != [replica.unit for replica in each.replicas]:
                self.fail(f"all is at rest and the clients of {each.release.service} hear {heard}")
        self.has_served &= "default" not in self._removed
        if current and current.release.is_worker:
            self.has_served = False  # its next release of its own is a first one, which may fail and leave nothing
            head = machine.world.machines[current.group.head.name]
            is_joined = any(peer.machine is machine for engine in head.heard for peer in engine.peers)
            is_level = machine.disk.is_full or head.store.current().id == current.id
            if not (head.promise.is_excused or (is_joined and is_level)):
                self.fail("a worker does not serve with its head")
        elif current:
            heard, recorded = [each.unit.name for each in machine.heard], [each.unit for each in current.replicas]
            if heard != recorded:
                self.fail(f"all is at rest and clients hear {heard}, while the record has {recorded}")
        elif self.has_served and not machine.heard:
            self.fail("all is at rest and clients hear nothing")

    def _has_passed(self, engine):
        return all(each.identity in each.machine.promise.passed for each in (engine, *engine.peers))

    def _is_needed(self, engine):
        if engine.rank:
            heads = (head for machine in self.machine.world.machines.values() for head in machine.heard)
            return any(engine in head.peers for head in heads)
        return engine.answers and engine in (*self._relied_on, *self._neighbours.get(engine.service, ()))
