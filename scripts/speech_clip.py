"""Prints plugins/module_utils/_gates/smoke/clip.py. It needs the programs espeak-ng and sox."""

from __future__ import annotations

import base64
import subprocess
import textwrap
import zlib

WORDS = "Good morning. How are you today?"


def main() -> None:
    spoken = subprocess.check_output(["espeak-ng", "-v", "en-us", "-s", "130", "--stdout", WORDS])
    convert = ["sox", "--no-dither", "-t", "wav", "-", "-r", "8000", "-b", "8", "-e", "unsigned", "-t", "raw", "-"]
    samples = subprocess.check_output(convert, input=spoken, stderr=subprocess.DEVNULL)
    print(
        '"""A sentence in espeak-ng\'s voice, as scripts/speech_clip.py writes it. A module can carry only Python."""\n'
    )
    print(f'from __future__ import annotations\n\nWORDS = "{WORDS}"\nSOUND = """')
    print(*textwrap.wrap(base64.b64encode(zlib.compress(samples, 9)).decode(), 120), '"""', sep="\n")


if __name__ == "__main__":
    main()
