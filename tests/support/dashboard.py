"""The Grafana dashboard, as far as it can be tried without Grafana."""

import json

from lab.places import CHECKOUT

VARIABLES = {"$__rate_interval": "5s", "$host": ".*", "$model": ".*"}


def read():
    return json.loads((CHECKOUT / "roles/vllm_monitoring/files/vllm-dashboard.json").read_text())


def queries():
    """By the title of a panel or the name of a mark, with the variables filled in as for `All`."""
    found = {panel["title"]: [each["expr"] for each in panel["targets"]] for panel in read()["panels"]}
    text = json.dumps(found | {mark["name"]: [mark["expr"]] for mark in read()["annotations"]["list"]})
    for name, value in VARIABLES.items():
        text = text.replace(name, value)
    return json.loads(text)
