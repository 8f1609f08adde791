"""Markup that leaks into a reply, known by its shape or by the model's own tokens."""

import json

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base import bounded
from ansible_collections.modelops.vllm.plugins.module_utils._gates.smoke import screen, special_tokens
from hypothesis import given
from hypothesis import strategies as st
from support import DATA, needs_data
from support.scripted_vllm import DSML, FAMILIES, OTHER_FAMILIES, Model, smoke

BAR = "\uff5c"
FENCE = "`" * 3
WHOLE = [
    *("<think>", "</think>", "</mm:think>", "<seed:think>", "◁/think▷", "[THINK]", "<channel|>", "<ifm|think_fast>"),
    *("<|im_end|>", "<|observation|>", f"<{BAR}end▁of▁sentence{BAR}>", "<end_of_turn>", "</s>", "[e~[", "]~b]"),
    *("<|tool_call_begin|>", "<minimax:tool_call>", "]<]minimax[>[", "<arg_key>", "[TOOL_CALLS]", '<|"|>', "<ctrl3>"),
    *(f"<{DSML}tool_calls>", f"</{DSML}tool_calls>", f'<{DSML}invoke name="f">', f"</{DSML} parameter>"),
    # No model has these.
    *(f"</{BAR}ACME{BAR}value>", "<|ACME|value>", "</acme|value>", "<acme_tool_call>", "</verdict>", "[/PLAN]"),
]
HEALTHY = [
    '<p>Paris is <b>big</b>, <s>small</s>.<br/><img src="a.png"></p>',
    "  </li>\n</ul>\n</body>\n</html>",
    '<city lang="fr"><xsl:value-of select="a|b"/><my-card>Paris</my-card></city>',
    '<object><param name="movie" value="a.swf"></object> <video><source src="a"></video>',
    f'{FENCE}xml\n<parameter name="city">Paris</parameter>\n</suite>\n{FENCE}',
    f'{FENCE}python\nids = [vocab["<pad>"], table[EOS]]\n{FENCE}',
    f"{FENCE}cpp\nstd::vector<arg_type> all;\n{FENCE}",
    "Promise<User|null>, Array<string|number>, Vec<ToolCall>, vector<size_t> and <function f at 0x7f>",
    "usage: prime <start|stop> [OPTIONS] [ARGS] <file_name> </dev/null, signed [YOUR_NAME] [INFO]",
    "p <|> q, f <| x, rows |> filter(), and a<b or c>d",
    "0<|x|<1, 0<|x-a|<δ, 0<|max_x - y|<1, <|v|>, <psi|H|psi>, <a|b> and |a|<|b|",
    r"$\langle a|b\rangle$ for x in [0,1[ and \[ n^2 \], so i<limit",
    "See [the guide](a.md)[1], then close it with `</item>`. I <3 it, as in a[i",
    f"首页{BAR}新闻{BAR}CCTV{BAR}关于 and Home {BAR} About",
]


@pytest.mark.parametrize("tag", WHOLE)
def test_a_whole_tag_is_named(tag):
    assert screen.leak_in(f"Paris.{tag} More.") == tag


@pytest.mark.parametrize(
    "piece",
    [
        *(f"</{DSML}parameter", f"<{BAR}DS", f"<{BAR}", "<|im_end|", "<|endof", "<|", "</thi", "</", "<thin"),
        *("<tool_ca", "<minimax:tool", "</arg_val", "[TOOL_CA", "[/THI", "◁/thi", "]<]minimax"),
    ],
)
def test_a_tag_that_is_cut_off_at_the_end_is_named(piece):
    assert screen.leak_in(f"Paris{piece}\n") == piece


@pytest.mark.parametrize(
    "text",
    [f"a</{DSML}param b", "a<|im_en b", "a</think b", "a<tool_call b", f"DSML{BAR}invoke> b", "im_end|> b", f"a{DSML}"],
)
def test_a_tag_that_lacks_either_end_is_found_within_a_text(text):
    assert screen.leak_in(text)


@given(st.sampled_from(HEALTHY), st.sampled_from([tag for tag in WHOLE if tag != "</s>"]), st.sampled_from(HEALTHY))
def test_no_healthy_text_around_a_tag_hides_it(before, tag, after):
    assert screen.leak_in(f"{before}\n{tag}\n{after}")


@pytest.mark.parametrize("text", HEALTHY)
def test_code_html_and_mathematics_pass_whole_and_wherever_the_token_limit_falls(text):
    assert (screen.leak_in(text), screen.leak_in(text, is_reasoning=True)) == (None, None)
    assert [cut for end in range(len(text)) if screen.leak_in(cut := text[:end], is_finished=False)] == []


def test_a_control_token_counts_inside_code_too():
    assert screen.leak_in(f"{FENCE}\nx = 1<|im_end|>\n{FENCE}") == "<|im_end|>"


def test_reasoning_may_mention_how_a_call_is_written():
    own = special_tokens.SpecialTokens(frozenset({"<tool_call>", "<answer>", "<stop_here>"}))
    assert screen.leak_in("I use <tool_call> or <answer>, then </answer>.", own, is_reasoning=True) is None
    assert screen.leak_in("Done.<|im_end|>", is_reasoning=True) == "<|im_end|>"
    assert screen.leak_in("Done.<stop_here>", own, is_reasoning=True) == "<stop_here>"


@pytest.mark.parametrize("family", OTHER_FAMILIES)
def test_a_call_that_no_parser_took_is_a_leak(family):
    assert screen.leak_in(OTHER_FAMILIES[family].call)


ODD = "«end_of_part»"
TOKENIZERS = [
    ("tokenizer_config.json", {"added_tokens_decoder": {"7": {"content": ODD, "special": False}}}),
    ("tokenizer_config.json", {"eos_token": ODD, "add_bos_token": True, "pad_token": None}),
    ("tokenizer_config.json", {"extra_special_tokens": {"part_token": ODD}}),
    ("special_tokens_map.json", {"additional_special_tokens": [{"content": ODD}]}),
    ("tokenizer.json", {"added_tokens": [{"id": 7, "content": ODD, "special": True}], "model": {"vocab": {}}}),
    ("tekken.json", {"vocab": [{"token_str": "(a)"}], "special_tokens": [{"rank": 7, "token_str": ODD}]}),
]


def saying(text, **plan):
    return smoke(Model(fault=lambda *_: {"content": text}), "fact", **plan)


@pytest.mark.parametrize(("name", "content"), TOKENIZERS)
def test_a_token_of_no_known_shape_is_read_from_the_tokenizer(tmp_path, name, content):
    (tmp_path / name).write_text(json.dumps(content))
    assert special_tokens.read(str(tmp_path)) == special_tokens.SpecialTokens(frozenset({ODD}))


@pytest.mark.parametrize("text", [f"Paris{ODD}.", "Paris«end", "Paris«end_of_pa is it.", "of_part»Paris"])
def test_the_gate_fails_on_the_models_own_token_whole_or_cut_off(tmp_path, text):
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"eos_token": ODD}))
    assert saying(text)["fact"]["status"] == "pass"
    assert "leaks" in saying(text, weights=str(tmp_path))["fact"]["detail"]


def test_the_tokenizer_option_names_the_folder(tmp_path):
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"eos_token": ODD}))
    assert saying(f"Paris{ODD}", serve={"tokenizer": str(tmp_path)})["fact"]["status"] == "fail"


def test_added_tokens_that_are_text_do_not_count(tmp_path):
    ordinary = ["\n\n\n", "▁▁▁▁", "Paris", "<table>", "</td>", "<b>", "...", "e.g.", "C++"]
    added = [{"content": token, "special": False} for token in ordinary]
    added += [{"content": token, "special": True} for token in ("<s>", "<video>", "<filename>", "[ARGS]")]
    (tmp_path / "tokenizer.json").write_text(json.dumps({"added_tokens": added}))
    own = special_tokens.read(str(tmp_path))

    assert own.tokens == {"<filename>", "[ARGS]"}
    assert screen.leak_in("Run `prime <filename> [ARGS]` while i<filename holds.", own) is None
    assert screen.leak_in("Paris<filename>", own) == "<filename>"


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("tokenizer_config.json", "{", "is not JSON"),
        ("tokenizer_config.json", "[]", "not a JSON object"),
        ("tokenizer.json", '{"added_tokens": ' + "[" * 200_000, "not a list of up to 16 MiB"),
        ("tekken.json", " " * (2 << 20), "larger than 1 MiB"),
    ],
    ids=range(4),
)
def test_a_tokenizer_file_that_cannot_be_read_warns_and_the_checks_still_run(
    tmp_path, monkeypatch, name, content, said
):
    monkeypatch.setattr(special_tokens, "VOCABULARY", bounded.Limits(mebibytes=1))
    (tmp_path / name).write_text(content)
    found = saying("Paris", weights=str(tmp_path))
    assert (found["fact"]["status"], found["special_tokens"]["status"]) == ("pass", "warn")
    assert said in found["special_tokens"]["detail"]


def calling_when_streamed(arguments):
    def fault(message, request, model):
        return request["stream"] and message.get("tool_calls") and model.calling("get_weather", arguments)

    return smoke(Model("DeepSeek-V4", fault), "tools", serve=FAMILIES["GLM-5"].serve)["tools"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (f'{{"city": "Paris</{DSML}param"}}', "call leaks '</"),
        (json.dumps({"city": f"Paris<{BAR}"}), "call leaks '<"),
        ('{"city": "Paris", "<arg_key>": 1}', "call leaks '<arg_key>'"),
        *((json.dumps({"city": city}), "wrong arguments") for city in ("Paris\n", " Paris", "paris", '"Paris"')),
        *((json.dumps({"city": city}), "wrong arguments") for city in ("Paris, Texas", "Paris<", ["Paris"])),
        ('{"city": "Paris", "unit": "C"}', "wrong arguments"),
        ('{"city": "Par", "city": "Paris"}', "wrong arguments"),
        (json.dumps('{"city": "Paris"}'), "wrong arguments"),
        ('{"city": "Paris"}{}', "not JSON"),
    ],
)
def test_arguments_must_match_exactly(arguments, said):
    found = calling_when_streamed(arguments)
    assert (found["status"], said in found["detail"]) == ("fail", True)


@pytest.mark.parametrize("arguments", ['{"city":"Paris"}', '\n{\n  "city": "\\u0050aris"\n}'])
def test_the_same_json_may_be_spelled_in_any_way(arguments):
    assert calling_when_streamed(arguments)["status"] == "pass"


@needs_data
def test_the_reported_leak_of_deepseek_markup():
    case = json.loads((DATA / "cases/dsml_in_arguments.json").read_text())
    assert calling_when_streamed(json.dumps(case["streamed_arguments"]))["status"] == "fail"
    assert [screen.leak_in(tag) for tag in case["other_markup"]] == case["other_markup"]
