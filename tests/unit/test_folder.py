"""A folder of the operator's: its proof, its identity, and how an edit shows."""

import os
from types import SimpleNamespace

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base import fs
from ansible_collections.modelops.vllm.plugins.module_utils._base.checks import failure_message
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._weights.folder import proof, source
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub.loading import Loader

from lab.checkpoints import lora, shard

FILES = {
    "config.json": b'{"architectures": ["LlamaForCausalLM"], "model_type": "llama"}',
    "model-00001-of-00002.safetensors": shard({"a": 64}),
    "model-00002-of-00002.safetensors": shard({"b": 64}),
}
LAST = "model-00002-of-00002.safetensors"


@pytest.fixture
def folder(tmp_path, monkeypatch, host_paths):
    """The lab's scenarios try a real account."""
    monkeypatch.setattr(proof, "PRIVATE_TO_A_UNIT", ())
    monkeypatch.setattr(proof, "_require_readable", lambda *_given: None)

    def make(files=FILES, name="run 7"):
        (tmp_path / name).mkdir(exist_ok=True)
        for file, content in files.items():
            fs.write(tmp_path / name / file, content)
        return tmp_path / name

    return make


def proved(path, **wanted):
    found = proof.prove(proof.Wanted(path, "vllm", **wanted), remember=True)
    if message := failure_message(found["checks"]):
        raise Refusal(message)
    return found["digest"]


def test_its_identity_is_its_content_and_not_its_place_or_what_a_trainer_leaves_beside_it(folder):
    extras = {"checkpoint-500/optimizer.pt": b"", ".git/HEAD": b"x", "README.md": b"x"}
    assert proved(folder()) == proved(folder({**FILES, **extras}, "copy"))
    assert proved(folder()) != proved(folder({**FILES, "chat_template.jinja": b"x"}, "other"))


def test_only_what_was_written_is_hashed_again_even_if_its_time_was_put_back(folder, monkeypatch):
    path, hashed, digest = folder(), [], fs.digest
    before = proved(path)
    monkeypatch.setattr(fs, "digest", lambda file: hashed.append(file.name) or digest(file))
    assert (proved(path), hashed) == (before, [])

    status = (path / LAST).stat()
    (path / LAST).write_bytes(FILES[LAST][:-1] + b"\1")
    os.utime(path / LAST, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert proved(path) != before
    assert hashed == [LAST]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "holds no model's files"),
        ({"config.json": FILES["config.json"]}, "holds no weights"),
        ({name: it for name, it in FILES.items() if name != LAST}, "only 1 of 2"),
        ({**FILES, LAST: FILES[LAST][:-1]}, LAST),
        ({**FILES, LAST: shard({"b": 2 << 20})}, "its end holds only zeros"),
        ({"config.json": FILES["config.json"], "pytorch_model.bin": b"PK\3\4"}, "is cut short"),
        (lora("a/b"), "holds an adapter"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_half_a_copy_is_refused(folder, files, cause):
    with pytest.raises(Refusal, match=cause):
        proved(folder(files))


def test_a_file_that_grows_while_it_is_hashed_is_refused(folder, monkeypatch):
    path, digest = folder(), fs.digest
    monkeypatch.setattr(fs, "digest", lambda file: ((path / "vocab.json").write_text("{}"), digest(file))[1])
    with pytest.raises(Refusal, match="still being written"):
        proved(path)


def test_a_release_tells_an_overwritten_folder_from_one_that_was_only_copied_again(folder, monkeypatch):
    monkeypatch.setattr(source, "QUICK_BYTES", 0)
    held = source.Folder(path := folder(), proved(path))

    def seen():
        quick = held.faults(Loader(), hashing=False)
        return SimpleNamespace(quick="".join(quick), loss=held.loss(), sure=held.faults(Loader(), hashing=True))

    (path / LAST).write_bytes(FILES[LAST])
    copied = seen()
    assert ("may have been edited" in copied.quick, copied.loss, copied.sure) == (True, "", [])
    folder({LAST: FILES[LAST][:-1] + b"\1"})
    assert seen().sure == [held.loss()] == [f"{path} was overwritten, in {LAST}"]
