"""A disk in memory. /run does not survive a boot, and never fills up."""

import contextlib
import errno
import json
from fnmatch import fnmatchcase
from pathlib import Path

from ansible_collections.modelops.vllm.plugins.module_utils._host.disk import Disk


class SimulatedDisk(Disk):
    def __init__(self, machine):
        self.machine = machine
        self.files, self.links, self.times = {}, {}, {}
        self.is_full = False
        self._locks = {}

    def read_bytes(self, path):
        return self.files.get(str(path))

    def write(self, path, content, mode=0o644):
        name, data = str(path), content.encode() if isinstance(content, str) else content
        if self.files.get(name) == data:
            return False
        with self.machine.effect(f"write {name}"):
            if self.is_full and not name.startswith("/run/"):
                raise OSError(errno.ENOSPC, "No space left on device", name)
            self.files[name], self.times[name] = data, self.machine.host.clock.time()
        return True

    def write_json(self, path, value, mode=0o644):
        # Indenting would take the encoder that is written in Python, and most of the simulation's time.
        self.write(path, json.dumps(value, sort_keys=True), mode)

    def remove(self, path):
        if str(path) in self.files or self.is_link(path):
            with self.machine.effect(f"remove {path}"):
                self.files.pop(str(path), None)
                self.links.pop(str(path), None)

    def remove_if_empty(self, folder):
        """Folders exist only through their files."""

    def exists(self, path):
        return self.links.get(str(path), str(path)) in self.files

    def is_link(self, path):
        return str(path) in self.links

    def glob(self, folder, pattern):
        whole = f"{folder}/{pattern}"
        found = (name for name in (*self.files, *self.links) if fnmatchcase(name, whole))
        return [Path(name) for name in sorted(found) if name.count("/") == whole.count("/")]

    def written_at(self, path):
        return self.times[str(path)]

    def free_bytes(self, folder):
        return 0 if self.is_full else 1 << 40

    @contextlib.contextmanager
    def locked(self, path):
        kernel, name = self.machine.kernel, str(path)
        kernel.until(lambda: name not in self._locks or not self._locks[name].is_alive)
        holder = self._locks[name] = kernel.current
        try:
            yield
        finally:
            if self._locks.get(name) is holder:
                del self._locks[name]

    def lose_power(self):
        self.files = {name: data for name, data in self.files.items() if not name.startswith("/run/")}
