"""Small releases on disk, for the tests of pruning. A word such as `a1x` is a repository, a commit and an engine."""

import itertools

from ansible_collections.modelops.vllm.plugins.module_utils._base import fs
from ansible_collections.modelops.vllm.plugins.module_utils._engine import receipts
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub.manifest import entries
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub.store import Store

from support import FakeHub, builders, still_host, stored

NUMBERS = itertools.count()


class Shelf:
    def __init__(self, folder):
        self.host_dir, self.cache_dir = folder / "opt", folder / "hub"

    def fetch(self, word):
        """Lays a snapshot out as a download does, without the second that one takes."""
        commit, store = word[1] * 40, Store(self.cache_dir / f"models--lab--{word[0]}")
        files, folder = {"config.json": b"{}", "model.safetensors": word[:2].encode()}, store.folder(commit)
        manifest, ledger = store.manifest(commit), store.ledger()
        manifest.files, manifest.selected = entries("", map(FakeHub(files).entry, files)), list(files)
        for name, entry in manifest.files.items():
            fs.write(store.blob(entry), files[name])
            store.link(entry, folder / name)
            ledger.vouch(folder / name, entry)
            ledger.ours |= {f"blobs/{entry['hash']}", f"snapshots/{commit}/{name}"}
        manifest.save()
        ledger.save()
        fs.write(store.claim(commit), "")
        return folder

    def install(self, name):
        folder = self.host_dir / "engines" / name
        fs.write(folder / "bin/vllm", "")
        fs.write_json(folder / receipts.RECEIPT, stored.load("receipt.json"))
        return folder

    def serve(self, word, **options):
        """Each call gives another release, since one option is new."""
        release = builders.release(
            word[0],
            snapshots=builders.weights(f"lab/{word[0]}", word[1] * 40, self.fetch(word)),
            engine=builders.engine(self.install(word[2])),
            serve={"seed": next(NUMBERS), **options},
        )
        deployment = builders.deployment(release, replicas=builders.replicas(f"vllm-{release.id}.service"))
        still_host.store().commit(deployment)
        return deployment

    def weights(self):
        whole = [path.parent for path in self.cache_dir.glob("*/snapshots/*/config.json") if path.exists()]
        return " ".join(sorted(path.parents[1].name[-1] + path.name[0] for path in whole))

    def engines(self):
        return " ".join(sorted(path.name for path in self.host_dir.glob("engines/[!.]*")))
