"""The fit against start logs that its constants were not taken from: python -m lab.benchmarks.logged_starts"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from plugins.module_utils._gates.fit.checkpoint import Checkpoint
from plugins.module_utils._gates.fit.estimate import Estimator
from plugins.module_utils._gates.fit.settings import GIB, Settings
from plugins.module_utils._host.hardware import Hardware
from plugins.module_utils._spec import versions
from plugins.module_utils._spec.layout import Layout


@dataclass(frozen=True)
class Error:
    label: str
    has_shaped_the_fit: bool
    logged_gib: float
    gib: float | None  # None where the log lacks the weights
    token: float | None  # as a share of the logged bytes; None where the log lacks the tokens


def errors() -> Iterator[Error]:
    logged = yaml.safe_load(Path(__file__).with_suffix(".yml").read_text())
    for start in logged["starts"]:
        layout, held, tokens = Layout.parse(start["layout"]), start.get("weights_gib"), start.get("tokens")
        settings = Settings(start["serve"], {}, versions.parse(start["version"]), Hardware.parse(f"8x-{start['card']}"))
        # The logged weights go in as they are, so that what is compared is the overheads.
        model = Checkpoint(logged["models"][start["model"]], {"whole": int((held or 1) * GIB * layout.pp)})
        fit = Estimator(model, None, settings).fit(layout)
        yield Error(
            label=" ".join(start[key] for key in ("model", "card", "layout", "version")),
            has_shaped_the_fit=start.get("shaped", False),
            logged_gib=start["kv_gib"],
            gib=(fit.kv_gib_per_gpu or 0) - start["kv_gib"] if held else None,
            token=(fit.kv_bytes_per_token or 0) * tokens / (start["kv_gib"] * GIB) - 1 if tokens else None,
        )


if __name__ == "__main__":
    for error in errors():
        memory = "" if error.gib is None else f"{error.gib:+.2f} GiB"
        token = "" if error.token is None else f"{error.token:+.1%} a token"
        note = "shaped a constant" if error.has_shaped_the_fit else ""
        print(f"{error.label:44}{error.logged_gib:6.2f} GiB {memory:>10} {token:>15}  {note}".rstrip())
