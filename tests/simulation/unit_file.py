"""Reads a unit's text, with its drop-ins appended."""

import re
from functools import lru_cache

WORD = re.compile(r'"((?:[^"\\]|\\.)*)"|(\S+)')


class UnitFile:
    def __init__(self, text):
        self._settings = {}
        for name, value in re.findall(r"^(\w+)=(.*)$", text.replace("\\\n", " "), re.MULTILINE):
            self._settings.setdefault(name, []).append(value)

    def get(self, name, default=""):
        return self._settings.get(name, [default])[-1]

    def commands(self, name):
        found = map(WORD.findall, self._settings.get(name, []))
        return [[bare or re.sub(r"\\(.)", r"\1", quoted) for quoted, bare in each] for each in found]

    def words(self, name):
        return [word for each in self.commands(name) for word in each]

    def seconds(self, name, default=0):
        value = self.get(name, str(default))
        return float(value[:-1]) * 3600 if value.endswith("h") else float(value)


parse = lru_cache(maxsize=512)(UnitFile)
