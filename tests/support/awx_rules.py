"""awx/controller.yml, and what AWX 24.6.1 asks of surveys and credential types, restated for the tests."""

import re

import jinja2
import yaml

from support import CHECKOUT

DEFAULT_TYPES = {
    **dict.fromkeys(["text", "textarea", "password", "multiplechoice", "multiselect"], (str,)),
    "integer": (int,),
    "float": (int, float),
}
FIELD_KEYS = {"id", "label", "type", "format", "choices", "help_text", "multiline", "secret", "default"}
PLAY = re.compile(r"^\s*-?\s*(hosts|(ansible\.builtin\.)?(include|import_playbook)):", re.MULTILINE)


class Loader(yaml.SafeLoader):
    pass


Loader.add_constructor("!unsafe", Loader.construct_scalar)
DECLARED = yaml.load((CHECKOUT / "awx/controller.yml").read_text(), Loader)
TEMPLATES = {each["name"]: each for each in DECLARED["controller_templates"]}
CREDENTIAL_TYPES = {each["name"]: each for each in DECLARED["controller_credential_types"]}
(WORKFLOW,) = DECLARED["controller_workflows"]
NODES = {each["identifier"]: each for each in WORKFLOW["simplified_workflow_nodes"]}


def questions(template):
    return template["survey_spec"]["spec"] if template["survey_enabled"] else []


def survey_faults(survey):
    """Why AWX would not save it."""
    for key, kind in {"name": str, "description": str, "spec": list}.items():
        if not isinstance(survey.get(key), kind):
            yield f"the survey's {key}"
    if not survey.get("spec"):
        yield "no questions"
    variables = [each.get("variable") for each in survey.get("spec") or []]
    for each in survey.get("spec") or []:
        for key, kind in {"type": str, "question_name": str, "variable": str, "required": bool}.items():
            if not isinstance(each.get(key), kind):
                yield f"a question's {key}"
        if variables.count(each.get("variable")) > 1:
            yield "a variable twice"
        default, kind = each.get("default", ""), each.get("type")
        if kind not in DEFAULT_TYPES:
            yield "an unknown type"
        elif default != "" and not isinstance(default, DEFAULT_TYPES[kind]):
            yield "the default's type"
        elif kind in ("multiplechoice", "multiselect"):
            chosen = default.splitlines()
            if "choices" not in each:
                yield "no choices"
            elif not set(chosen) <= set(each["choices"]) or (kind == "multiplechoice" and len(chosen) > 1):
                yield "the default's choice"
        if str(default).startswith("$encrypted$"):
            yield "a reserved default"
        if not all(isinstance(each.get(limit), (int, type(None))) for limit in ("min", "max")):
            yield "a limit that is no integer"


def launch_faults(template, answers, as_node=False):
    """Why AWX would refuse these variables. A workflow's node may leave required ones to the workflow."""
    asked = {each["variable"]: each for each in questions(template)}
    if not template["ask_variables_on_launch"]:
        yield from (f"{name} is not asked for" for name in answers if name not in asked)
    for name, question in asked.items():
        if name not in answers:
            if question["required"] and not as_node:
                yield f"{name} is missing"
        elif not _is_answer(question, answers[name]):
            yield f"{name} cannot be {answers[name]!r}"


def _is_answer(question, value):
    if question["type"] == "multiplechoice":
        return value in question["choices"]
    if question["type"] == "multiselect":
        return isinstance(value, list) and set(value) <= set(question["choices"])
    if type(value) not in DEFAULT_TYPES[question["type"]]:
        return False
    size, least, most = len(value) if isinstance(value, str) else value, question.get("min"), question.get("max")
    return (least is None or size >= least) and (most is None or size <= most)


def credential_type_faults(declared):
    inputs, injectors = declared["inputs"], declared["injectors"]
    ids = [field.get("id", "") for field in inputs["fields"]]
    if declared["kind"] not in ("cloud", "net"):
        yield "the kind"
    if set(inputs) - {"fields", "required"} or set(injectors) - {"env", "extra_vars", "file"}:
        yield "an unknown section"
    if len(set(ids)) < len(ids) or not all(each.isidentifier() and each != "tower" for each in ids):
        yield "an id"
    if set(inputs.get("required", [])) - set(ids):
        yield "a required field that is not there"
    for field in inputs["fields"]:
        if "label" not in field or set(field) - FIELD_KEYS or field.get("type", "string") not in ("string", "boolean"):
            yield "a field's keys"
        if field.get("type") == "boolean" and {"secret", "choices", "multiline", "format"} & set(field):
            yield "a string's key on a boolean"
    if any(name.startswith("ANSIBLE_") or name in ("PATH", "PYTHONPATH") for name in injectors.get("env", {})):
        yield "a forbidden variable"
    try:
        for section in injectors:
            injected(declared, section, dict.fromkeys(ids, "example"))
    except jinja2.TemplateError:
        yield "an injector's template"


def injected(declared, section, inputs):
    return {
        name: jinja2.Template(text, undefined=jinja2.StrictUndefined).render(inputs)
        for name, text in declared["injectors"].get(section, {}).items()
    }


def is_listed_playbook(name):
    """Whether a sync of the project would offer it to a job template."""
    path = CHECKOUT / name
    is_hidden = any(part in ("roles", "tasks", "group_vars", "host_vars") or part[0] == "." for part in name.split("/"))
    return path.suffix in (".yml", ".yaml") and path.is_file() and not is_hidden and bool(PLAY.search(path.read_text()))
