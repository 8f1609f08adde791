import argparse
import json

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._gates.model import probe_options
from ansible_collections.modelops.vllm.plugins.module_utils._spec import options
from ansible_collections.modelops.vllm.plugins.module_utils._spec.layout import Layout
from hypothesis import given, settings
from hypothesis import strategies as st

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


def parser():
    """One option of each shape that `vllm serve` has."""
    made = argparse.ArgumentParser()
    made.add_argument("--text")
    made.add_argument("--json", type=json.loads)
    made.add_argument("--toggle", action=argparse.BooleanOptionalAction)
    made.add_argument("--switch", action="store_true")
    made.add_argument("--many", nargs="+", type=json.loads)
    made.add_argument("--repeated", action="append")
    return made


@settings(max_examples=50)
@given(
    st.fixed_dictionaries(
        {
            "text": st.text().filter(lambda text: text != "--"),
            "json": st.lists(JSON) | st.dictionaries(st.text(), JSON),
            "toggle": st.booleans(),
            "switch": st.booleans(),
            "many": st.lists(st.dictionaries(st.text(), JSON), min_size=1),
            "repeated": st.lists(st.text().filter(lambda text: text != "--"), min_size=1),
        }
    )
)
def test_the_parser_reads_back_what_was_written(written):
    assert vars(parser().parse_args(options.to_argv(written, probe_options.shapes_of(parser())))) == written


@pytest.mark.parametrize(
    ("written", "argv"),
    [
        ({"enable-prefix-caching": False}, ["--no-enable-prefix-caching"]),
        ({"enable-prefix-caching": "false"}, ["--no-enable-prefix-caching"]),
        ({"no-enable-prefix-caching": False}, ["--enable-prefix-caching"]),
        ({"tokenizer-revision": None}, []),
        ({"--max_model_len": 8}, ["--max-model-len=8"]),
        ({"a-config.x.y": 1, "a-config": '{"keep": true}'}, ['--a-config={"keep": true, "x": {"y": 1}}']),
        ({"lora-modules": [{"name": "a"}, "b=c"]}, ["--lora-modules", '{"name": "a"}', "b=c"]),
    ],
)
def test_the_traps_of_vllms_config_file_are_avoided(written, argv):
    assert options.to_argv(options.merge(written)) == argv


@pytest.mark.parametrize("written", [{"enable-cache": False}, {"no-enable-cache": True}])
def test_a_flag_that_the_parser_hides_from_its_help_still_switches_off(written):
    made = parser()
    action = made.add_argument("--enable-cache", action=argparse.BooleanOptionalAction)
    action.option_strings = ["--enable-cache"]
    assert options.to_argv(written, probe_options.shapes_of(made)) == ["--no-enable-cache"]


def test_a_later_layer_wins_under_either_spelling_and_null_unsets():
    assert options.merge({"no-a": True, "b_c": 1, "d": 1}, {"a": True, "b-c": 2, "d": None}) == {"a": True, "b-c": 2}


@pytest.mark.parametrize(
    ("written", "said"),
    [({"toggle": "maybe"}, "true or false"), ({"many": ["a", "--port"]}, "as an option"), ({"text": "--"}, "cannot")],
)
def test_a_value_that_would_be_misread_is_refused(written, said):
    with pytest.raises(Refusal, match=said):
        options.to_argv(written, probe_options.shapes_of(parser()))


@pytest.mark.parametrize(
    ("text", "replicas", "gpus"),
    [("tp1", 1, 1), ("tp8-ep", 1, 8), ("dp8-ep", 1, 8), ("2xtp4", 2, 4), ("tp8-pp2", 1, 16)],
)
def test_layouts_keep_their_names(text, replicas, gpus):
    layout = Layout.parse(text.upper())
    assert (str(layout), layout.replicas, layout.gpus_per_replica) == (text, replicas, gpus)
    assert Layout.from_options(layout.options).options == layout.options


@pytest.mark.parametrize("text", ["", "4", "tp0", "tp4-tp2", "ep", "tp4-", "0xtp1", "9xtp1", "tp4; reboot"])
def test_what_is_not_a_layout_is_refused(text):
    with pytest.raises(Refusal):
        Layout.parse(text)
