"""The names in a file that torch.save wrote: a zip archive, whose data.pkl lists the tensors. Nothing in it is run."""

from __future__ import annotations

import io
import pickletools
import zipfile
import zlib
from pathlib import Path

from .._base import bounded

# A tensor takes some 150 bytes in the list, and 70 in the archive's directory.
LIMITS = bounded.Limits(mebibytes=8)
REMEDY = "Use a revision with safetensors."


class _Rationed(io.BufferedReader):
    """zipfile reads an archive's directory in one piece, of whatever size the archive claims."""

    def read(self, size: int | None = -1) -> bytes:
        if size is not None and size > LIMITS.size + 1:
            raise bounded.PastLimit(f"The directory of {self.name} is larger than {LIMITS.mebibytes} MiB.", REMEDY)
        return super().read(size)


def words(path: Path) -> set[str] | None:
    """The tensors' names are among them. None for any other format, such as torch's from before 2020."""
    try:
        with _Rationed(io.FileIO(str(path))) as file, zipfile.ZipFile(file) as archive:
            member = next(each for each in archive.infolist() if each.filename.endswith("/data.pkl"))
            # zipfile unpacks the other methods without a limit.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                return None
            with archive.open(member) as listing:
                data = bounded.within_size(f"The list in {path.name}", listing.read(LIMITS.size + 1), LIMITS, REMEDY)
        return {word for _code, word, _at in pickletools.genops(data) if isinstance(word, str)}
    except bounded.PastLimit:
        raise
    except (zipfile.BadZipFile, zlib.error, StopIteration, ValueError, EOFError, OSError, RuntimeError, OverflowError):
        return None
