from dataclasses import replace

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._gates.model import media
from support import DATA, builders, needs_data
from support.samples import LLAMA, folder_with

WITH_MEDIA = ("MiniMax-M3", "Qwen3.5", "gemma-3", "Kimi-K2.5")


def release_of(folder, **serve):
    return builders.release(serve=serve, snapshots=builders.weights(path=folder))


def test_a_text_release_stays_as_it_is(tmp_path):
    release = release_of(folder_with(tmp_path, {**LLAMA, "revision": "1", "image_token_id": None}))
    assert media.limited(release) == release


def test_an_open_release_becomes_another_and_only_once(tmp_path):
    release = release_of(folder_with(tmp_path, {**LLAMA, "vision_config": {}}))
    limited = media.limited(release)
    assert (limited.argv, limited.env) == (["--allowed-media-domains=NONE.invalid"], {media.REDIRECTS: "0"})
    assert limited.id != release.id
    assert media.limited(limited) == limited


def test_domains_count_in_any_spelling(tmp_path):
    release = release_of(folder_with(tmp_path, {**LLAMA, "vision_config": {}}), allowed_media_domains=["a.example"])
    assert media.limited(release) == replace(release, env={media.REDIRECTS: "0"})


@pytest.mark.parametrize(
    ("redirects", "has_option", "status"), [("0", True, "pass"), ("0", False, "fail"), ("1", True, "warn")]
)
def test_the_check(redirects, has_option, status):
    (found,) = media.judge({media.DOMAINS: ["a.example"]}, {media.REDIRECTS: redirects}, has_option=has_option)
    assert found["status"] == status


@pytest.mark.parametrize(
    ("config", "file", "is_shown"),
    [
        ({}, "tokenizer.json", False),
        ({"num_mixers": 2, "visible": True}, "tokenizer.json", False),
        ({}, "preprocessor_config.json", True),
        ({"audio_token_id": 7}, "tokenizer.json", True),
        ({"architectures": ["HeronForConditionalGeneration"]}, "tokenizer.json", True),
    ],
)
def test_a_key_an_architecture_or_a_file_shows_media(tmp_path, config, file, is_shown):
    (folder_with(tmp_path, LLAMA | config) / file).write_text("{}")
    assert media.shown_by(tmp_path, {}) == is_shown


@needs_data
def test_real_configs_are_told_apart():
    shown = {folder.name: media.shown_by(folder, {}) for folder in (DATA / "configs").iterdir()}
    assert shown == {name: any(family in name for family in WITH_MEDIA) for name in shown}
