"""What staging has brought for a release: its engine, its weights, its account and its home."""

from __future__ import annotations

import contextlib
import pwd
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .._base import fs
from .._base.commands import run
from .._base.errors import Refusal
from .._base.events import Emit, Phase
from .._engine import integrity, receipts, runtimes
from .._engine.build import Build
from .._engine.prune import claims as engine_claims
from .._engine.runtimes import Runtime
from .._host import accounts, processes
from .._host.peers import claimant
from .._spec import options
from .._spec.record import Record
from .._spec.release import Release, is_folder
from .._weights import sources
from .._weights.hub.loading import Loader
from . import carried, remains


class Supplies:
    def build(self, release: Release, *, remember: bool = False) -> Build:
        return Build(Path(release.engine["path"]), remember=remember)

    def receipt(self, release: Release) -> receipts.Receipt | None:
        return receipts.receipt(Path(release.engine["path"]))

    def edits(self, release: Release) -> list[str]:
        """The files of vLLM's package that were changed in an engine that the collection installed."""
        engine = Path(release.engine["path"])
        with contextlib.suppress(Refusal):
            return integrity.edits(engine, only_vllm=True) if receipts.receipt(engine) else []
        return []

    def runtime(self, release: Release) -> Runtime:
        return runtimes.of(Path(release.engine["path"]))

    def folders(self, release: Release) -> list[Path]:
        """Those that its server reads, besides its engine."""
        mounts = [path for each in release.weights for path in sources.of(each).mounts()]
        return [*mounts, *options.folders_in(release.serve), *([Path(release.files.folder)] if release.files else [])]

    def missing(self, release: Release, *, hashing: bool = True) -> list[str]:
        """What keeps it from starting as it passed. It asks neither the Hub nor a registry."""
        found, loader = remains.of_engine(release), Loader(release.serve)
        found += [fault for each in release.weights for fault in sources.of(each).faults(loader, hashing=hashing)]
        return found + carried.faults(release.files)

    def overwritten(self, release: Release) -> list[str]:
        """Its folders of the operator's that no longer hold what passed."""
        return [loss for each in release.weights if is_folder(each.repo) and (loss := sources.of(each).loss())]

    def gone(self, known: Record) -> dict[str, str]:
        return remains.gone(known)

    def claim(self, release: Release) -> None:
        """For a prune from another inventory, which cannot ask this host. A rollback has no download to do this."""
        engine = Path(release.engine["path"])
        claims = [engine_claims(engine) / claimant()] if receipts.receipt(engine) else []
        claims += [path for each in release.weights for path in sources.of(each).claims()]
        for path in claims:
            with contextlib.suppress(OSError):  # storage that is read-only or full must not stop a rollback
                fs.write(path, "")

    def weights_bytes(self, release: Release) -> int:
        return sum(path.stat().st_size for path in _shards(release))

    def warm_page_cache(self, release: Release, emit: Emit) -> None:
        """Reads the weights while the old release still serves, so that the start reads them from RAM."""
        files, size = _shards(release), self.weights_bytes(release)
        # Weights that do not fit would only push each other out again.
        if 0 < size < 0.8 * processes.memory_bytes("MemAvailable"):
            emit(Phase.PREPARE, f"reading {size / 1e9:.1f} GB of weights into memory")
            with ThreadPoolExecutor(4) as pool:
                list(pool.map(_read, files))

    def owns_account(self, release: Release) -> bool:
        return accounts.is_ours(release.user)

    def make_home(self, release: Release) -> None:
        """Only the last folder is the account's, so it cannot redirect root with a link on the way there."""
        home, account = Path(release.home), pwd.getpwnam(release.user)
        home.parent.mkdir(parents=True, exist_ok=True)
        home.mkdir(mode=0o750, exist_ok=True)
        if home.stat().st_uid != account.pw_uid:
            run(["chown", "--recursive", f"{account.pw_uid}:{account.pw_gid}", home])


def _shards(release: Release) -> list[Path]:
    return [path for each in release.weights for path in Path(each.path).glob("*.safetensors") if path.exists()]


def _read(path: Path) -> None:
    buffer = bytearray(16 << 20)
    with path.open("rb", buffering=0) as file:
        while file.readinto(buffer):
            pass
