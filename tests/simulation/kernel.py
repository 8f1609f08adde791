"""Virtual time, and processes that take turns in a fixed order."""

import itertools
import math
from collections import namedtuple

from greenlet import GreenletExit, getcurrent, greenlet

Waiter = namedtuple("Waiter", "thread process deadline is_ready")


class Killed(GreenletExit):
    """Unwinds a dead process. Whatever it tries on the way out raises this again."""


class Process:
    def __init__(self, name, pid):
        self.name, self.pid, self.is_alive = name, pid, True

    def kill(self):
        self.is_alive = False


class Kernel:
    """The test is a process too. The others run while it waits."""

    def __init__(self):
        self.now = 0.0
        self._pids = itertools.count(100)
        self._main, self._test = getcurrent(), self.process("test")
        self._waiters = []

    def process(self, name):
        return Process(name, next(self._pids))

    @property
    def current(self):
        """The process that is running, which must be alive."""
        process = getattr(getcurrent(), "process", self._test)
        if not process.is_alive:
            raise Killed
        return process

    def spawn(self, process, work):
        thread = greenlet(work, self._main)
        thread.process = process
        self._waiters.append(Waiter(thread, process, self.now, None))
        return thread

    def sleep(self, seconds):
        self.until(None, seconds)

    def until(self, is_ready, seconds=math.inf):
        """Whether that came true in time."""
        if is_ready and is_ready():
            return True
        self._waiters.append(Waiter(getcurrent(), self.current, self.now + seconds, is_ready))
        if getcurrent() is self._main:
            self._schedule()
        else:
            self._main.switch()
        return bool(is_ready and is_ready())

    def close(self):
        """A waiting greenlet is never collected."""
        waiters, self._waiters = self._waiters, []
        for each in waiters:
            each.process.kill()
        for each in waiters:
            if each.thread is not self._main:
                each.thread.throw(Killed)

    def _schedule(self):
        while (waiter := self._next()).thread is not self._main:
            if waiter.process.is_alive:
                waiter.thread.switch()
            else:
                waiter.thread.throw(Killed)

    def _next(self):
        while True:
            soonest = math.inf
            for place, (_thread, process, deadline, is_ready) in enumerate(self._waiters):
                if deadline <= self.now or not process.is_alive or (is_ready and is_ready()):
                    return self._waiters.pop(place)
                if deadline < soonest:
                    soonest = deadline
            if soonest == math.inf:
                raise RuntimeError("Every process waits for another.")
            self.now = soonest
