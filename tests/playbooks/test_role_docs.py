import json
import subprocess

import pytest
import yaml
from support import CHECKOUT

from lab.drive import BIN, environment


@pytest.mark.parametrize("role", sorted((CHECKOUT / "roles").iterdir()), ids=lambda role: role.name)
def test_a_roles_argument_spec_gives_its_real_defaults(role):
    defaults = yaml.safe_load((role / "defaults/main.yml").read_text())
    options = yaml.safe_load((role / "meta/argument_specs.yml").read_text())["argument_specs"]["main"]["options"]

    assert {name for name, option in options.items() if not option.get("required")} == set(defaults)
    plain = {name: value for name, value in defaults.items() if "{{" not in str(value)}
    assert {name: option["default"] for name, option in options.items() if "default" in option} == plain


def test_the_example_inventory_loads_and_uses_only_reserved_names():
    listed = subprocess.check_output(
        [BIN / "ansible-inventory", "-i", CHECKOUT / "inventory/example", "--list"], env=environment()
    )

    inventory = json.loads(listed)
    assert inventory["vllm"]["children"] == ["rtx_pro_6000", "b200", "b300"]
    assert all(name.endswith(".example.com") for name in inventory["_meta"]["hostvars"])


@pytest.mark.parametrize("role", sorted((CHECKOUT / "roles").iterdir()), ids=lambda role: role.name)
def test_a_roles_example_is_what_its_scenario_runs(role):
    main = yaml.safe_load((role / "meta/argument_specs.yml").read_text())["argument_specs"]["main"]
    converge = yaml.safe_load((CHECKOUT / "extensions/molecule" / role.name / "converge.yml").read_text())

    assert yaml.safe_load(main["examples"]) == [{key: play[key] for key in play if key != "tags"} for play in converge]
