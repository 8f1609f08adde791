"""An image of a GPU host's own system and engine, without the driver."""

from __future__ import annotations

import json
import shlex

from .gpu_host import shell
from .places import CHECKOUT

FOLDER = "/var/lib/gpu-scenario-image"
SOURCE = f"oci-archive:{FOLDER}/image.tar"
DRIVER = ("libcuda.so*", "libnvidia-*", "nvidia-smi", "usr/local/nvidia")
UNUSED = ("usr/share/[!z]*", "usr/src", "usr/local/cuda*/*.a", "usr/local/cuda*/nsight*")
SYSTEM = ("bin", "lib", "lib64", "sbin", "usr", "etc/alternatives", "etc/ld.so.cache")


def pack(engine: str) -> None:
    """The engine keeps its path, and brings along any packages that it has from elsewhere."""
    used = "import sys; print(sys.base_prefix, *(it for it in sys.path if it.endswith('-packages')))"
    lent = [it for it in shell(f'{engine}/bin/python -c "{used}"').split() if not it.startswith((engine, "/usr"))]
    folders = [each.lstrip("/") for each in (*SYSTEM, engine, *lent)]
    files = ["-C", "/", *(f"--exclude={each}" for each in (*DRIVER, *UNUSED)), *folders]
    config = json.dumps({"config": {"Env": [f"PATH={engine}/bin:/usr/local/cuda/bin:/usr/bin"]}})
    shell(f"""
        [ ! -e {FOLDER}/image.tar ] || exit 0
        mkdir -p {FOLDER}; cd {FOLDER}
        python3 -c {shlex.join([(CHECKOUT / "lab/oci.py").read_text(), "layout", "it", config, *files])}
        cd layout; tar --create --remove-files --file=../partial.tar index.json oci-layout blobs
        mv ../{{partial,image}}.tar
    """)
