#!/usr/bin/env python3
"""The host that GPU_HOST names, as ssh takes it, with the role variables of the YAML file GPU_VARS."""

import json
import os
import sys
from pathlib import Path

import yaml

if not os.environ.get("GPU_HOST"):
    sys.exit("Set GPU_HOST to a host with a card, such as ops@gpu7. docs/gpu.md says what is done to it.")
user, _, address = os.environ["GPU_HOST"].rpartition("@")
own = yaml.safe_load(Path(os.environ["GPU_VARS"]).read_text()) if os.environ.get("GPU_VARS") else None
variables = {
    "ansible_pipelining": True,
    "vllm_host_dir": "/opt/modelops-vllm",
    "vllm_model_endpoint": "",
    **(own or {}),
    "ansible_host": address,
    **({"ansible_user": user} if user else {}),
    "model": "gpu-scenario",
    "vllm_pivot_catalogs": [str(Path(__file__).resolve().parents[1] / "models")],
    # The tests reach it through an SSH tunnel.
    "vllm_gateway_bind": "127.0.0.1",
    "vllm_gateway_port": 18077,
    "vllm_gateway_api_key": "",
    "vllm_service_address": "127.0.0.1",
    "vllm_service_gpus": (own or {}).get("vllm_service_gpus", [0])[:1],
}
json.dump({"vllm": {"hosts": ["gpu"]}, "_meta": {"hostvars": {"gpu": variables}}}, sys.stdout)
