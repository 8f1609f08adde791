"""Runs the fit without a module."""

from ansible_collections.modelops.vllm.plugins.module_utils._gates.fit import answer
from ansible_collections.modelops.vllm.plugins.module_utils._gates.fit.checkpoint import Checkpoint
from ansible_collections.modelops.vllm.plugins.module_utils._gates.fit.estimate import Estimator
from ansible_collections.modelops.vllm.plugins.module_utils._gates.fit.settings import GIB, Settings
from ansible_collections.modelops.vllm.plugins.module_utils._host.hardware import Hardware
from ansible_collections.modelops.vllm.plugins.module_utils._spec import options, versions
from ansible_collections.modelops.vllm.plugins.module_utils._spec.layout import Layout

from lab.checkpoints import STORED


def checkpoint(model):
    if isinstance(model, str):
        return Checkpoint(STORED[model]["config"], STORED[model]["weights"])
    return model if isinstance(model, Checkpoint) else Checkpoint(model, {"split": 15 * GIB})


def fit(model, layout=None, hardware="8x-b300", serve=None, version=None, draft=None, env=None, current=None):
    settings = Settings(options.merge(serve or {}), env or {}, versions.parse(version), Hardware.parse(hardware))
    estimator = Estimator(checkpoint(model), draft and checkpoint(draft), settings)
    return answer.for_layout(estimator, layout and Layout.parse(layout), current, compare=True)
