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
from .._base.progress import some
from .._engine import environment, integrity
from .._engine.build import Build
from .._engine.prune import claims as engine_claims
from .._host import accounts, processes
from .._host.peers import claimant
from .._spec.record import Record
from .._spec.release import Release
from .._weights.hub import loading
from .._weights.hub.ledger import UNPROVED
from .._weights.hub.store import Store
from .._weights.model_config import CONFIG_FILE, MISTRAL_FILE
from . import remains


class Supplies:
    def build(self, release: Release, *, remember: bool = False) -> Build:
        return Build(Path(release.engine["path"]), remember=remember)

    def receipt(self, release: Release) -> environment.Receipt | None:
        return environment.receipt(Path(release.engine["path"]))

    def edits(self, release: Release) -> list[str]:
        """The files of vLLM's package that were changed in an engine that the collection installed."""
        engine = Path(release.engine["path"])
        with contextlib.suppress(Refusal):
            return integrity.edits(engine, only_vllm=True) if environment.receipt(engine) else []
        return []

    def missing(self, release: Release, *, hashing: bool = True) -> list[str]:
        """What keeps it from starting. Its snapshots are compared with their manifests, without the Hub."""
        command = Path(release.engine["path"], "bin/vllm")
        found = [] if command.exists() else [f"{command} is missing"]
        for snapshot in release.snapshots:
            folder = Path(snapshot.path)
            store = Store(folder.parent.parent)
            manifest, ledger = store.manifest(snapshot.commit), store.ledger()
            if not any((folder / name).exists() for name in (CONFIG_FILE, MISTRAL_FILE)):
                found.append(f"{folder}/config.json is missing")
                continue
            faults = {name: ledger.glance(folder / name, manifest.files[name]) for name in manifest.selected}
            for name, fault in faults.items():
                if hashing and fault == UNPROVED:
                    faults[name] = ledger.examine(folder / name, manifest.files[name])
            if damaged := [f"{name} ({fault})" for name, fault in faults.items() if fault]:
                found.append(f"{folder} differs from its manifest in {some(damaged)}")
            strays = loading.Loader(release.serve).strays(loading.files_in(folder), manifest.files)
            if manifest.files and strays:
                found.append(f"{folder} also holds {some(strays)}, which vLLM would load")
        return found

    def gone(self, known: Record) -> dict[str, str]:
        return remains.gone(known)

    def claim(self, release: Release) -> None:
        """For a prune from another inventory, which cannot ask this host. A rollback has no download to do this."""
        engine = Path(release.engine["path"])
        claims = [engine_claims(engine) / claimant()] if environment.receipt(engine) else []
        for snapshot in release.snapshots:
            store = Store(Path(snapshot.path).parent.parent)
            claims += [store.claim(snapshot.commit)] if snapshot.commit in store.commits() else []
        for path in claims:
            with contextlib.suppress(OSError):  # storage that is read-only or full must not stop a rollback
                fs.write(path, "")

    def warm_page_cache(self, release: Release, emit: Emit) -> None:
        """Reads the weights while the old release still serves, so that the start reads them from RAM."""
        files = [path for snapshot in release.snapshots for path in Path(snapshot.path).rglob("*.safetensors")]
        size = sum(path.stat().st_size for path in files)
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


def _read(path: Path) -> None:
    buffer = bytearray(16 << 20)
    with path.open("rb", buffering=0) as file:
        while file.readinto(buffer):
            pass
