"""Takes the place of the get-pip.py that ansible-test downloads, which a closed network cannot reach.

It installs the same pinned packages from the configured index, with the pip that comes inside Python.
"""

from __future__ import annotations

import ensurepip
import runpy
import sys
from pathlib import Path

bundled = [
    *Path(ensurepip.__file__).parent.glob("_bundled/pip-*.whl"),
    *Path("/usr/share/python-wheels").glob("pip-*.whl"),
]
sys.path.insert(0, str(bundled[0]))
arguments = [word for word in sys.argv[1:] if word not in ("--no-setuptools", "--no-wheel")]
sys.argv[1:] = ["install", "--ignore-installed", *arguments]
runpy.run_module("pip", run_name="__main__", alter_sys=True)
