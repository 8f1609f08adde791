"""Runs a repository's code outside a release's unit, with no more rights than it has inside.

bubblewrap does most of it, and needs neither systemd nor root. It also hides the other processes of the same account,
through whose /proc entries and shared memory the code could reach a server that runs.
"""

from __future__ import annotations

import contextlib
import os
import pwd
import secrets
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from .._base import bounded, commands, fs
from .._base.errors import Refusal
from . import machine, systemd
from .root import HOST, Root

# The part of a unit's sandbox that filters system calls, which only systemd can give.
FILTERS = (
    "ProtectHostname=yes",
    "ProtectKernelLogs=yes",
    "ProtectKernelModules=yes",
    "ProtectKernelTunables=yes",
    "LockPersonality=yes",
    "RestrictNamespaces=yes",
    "RestrictRealtime=yes",
    "RestrictSUIDSGID=yes",
    "RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK AF_IB",
    "SystemCallArchitectures=native",
)
# bubblewrap makes these as root. Without capabilities the code could make them only inside a user namespace.
OWN_NAMESPACES = "RestrictNamespaces=mnt pid ipc net"
TEMPORARY = (Path("/tmp"), Path("/var/tmp"), Path("/dev/shm"))  # noqa: S108
RESOLVER = Path("/etc/resolv.conf")
# An image gets these from the host, as a container does.
HOSTS_FILES = (RESOLVER, Path("/etc/hosts"), Path("/etc/passwd"), Path("/etc/group"))
RESULT_LIMITS = bounded.Limits(mebibytes=64)
SAID_BYTES = 1500


class Unavailable(Refusal):
    """This host cannot confine a program, so it was not run."""

    def __init__(self, why: str) -> None:
        remedy = "Install bubblewrap, and run as root or allow user namespaces. Or do without trust-remote-code."
        super().__init__(f"The repository's code was not run, since it cannot be confined here: {why}.", remedy)


def run(
    argv: Sequence[str | Path],
    *,
    workdir: Path,
    reads: Iterable[Path],
    env: Mapping[str, str],
    user: str | None,
    timeout: float,
    network: bool = False,
    remedy: str = "",
    root: Root = HOST,
) -> str:
    """The end of its output. Only `workdir` keeps what it writes, and root runs it as `user`.

    `reads` stay visible where folders are hidden. In an image's `root`, they are all that it sees of the host.
    """
    if not shutil.which("bwrap", path=machine.PATH):
        raise Unavailable("there is no bwrap")
    name, account = Path(argv[0]).name, commands.as_user(user or "nobody", str(workdir))
    with tempfile.TemporaryDirectory(prefix="vllm-cell-") as folder:
        private = Path(folder)
        script, said, began, status = (private / each for each in ("script", "said", "began", "status"))
        # No variable of the program's may steer what still runs as root, or show in a list of processes.
        exports = "".join(f"export {shlex.quote(f'{key}={value}')}\n" for key, value in env.items())
        command = f"cd {shlex.quote(str(workdir))}\nexec {shlex.join(map(str, argv))} </dev/null"
        inside = f"echo >&3\nexec 3>&-\numask 027\n{exports}{command}\n"
        fs.write(script, inside, 0o600)
        view = _of_host(private, workdir, reads) if root.is_host else _of_image(root, private, workdir, reads)
        walls = [*_walls(network=network), *view, *_without_rights(account, root), "/bin/sh", "-s"]
        line = f"{shlex.join(walls)} <script 3>began >said 2>&1; echo $? >status"
        fs.write(private / "start", f"cd {shlex.quote(folder)}\n{line}\n")
        try:
            _start(private / "start", timeout)
        except commands.TimedOut as error:
            raise commands.TimedOut(f"{name} did not finish in {timeout:.4g} s.", remedy) from error
        if not began.stat().st_size:
            raise Unavailable(_end_of(said))
        if (code := status.read_text().strip()) != "0":
            raise Refusal(f"{name} exited with status {code}: {_end_of(said)}\n", remedy)
        return _end_of(said)


def read_json(path: Path) -> Any:
    """What a program left, or None. A link there must not make root read another file, nor a pipe hang it."""
    with contextlib.suppress(OSError, ValueError):
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        with open(descriptor, "rb") as file:
            return bounded.parse_json(str(path), file.read(RESULT_LIMITS.size + 1) or b"", RESULT_LIMITS)
    return None


def _walls(*, network: bool) -> list[str]:
    argv = ["bwrap", "--die-with-parent", "--new-session", "--unshare-pid", "--unshare-ipc"]
    if not network:
        # bwrap's own --unshare-net raises a loopback interface, which root in a container may not.
        argv = ["unshare", "--net", *argv] if os.geteuid() == 0 else [*argv, "--unshare-net"]
    return [*argv, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]


def _of_host(private: Path, workdir: Path, reads: Iterable[Path]) -> list[str]:
    # A read-only mount does not close the sockets in /run. A caller who is not root lends the code their own account.
    hidden = [Path("/run"), *([] if os.geteuid() == 0 else _homes())]
    argv = [*(word for path in hidden for word in ("--tmpfs", str(path))), *_temporary(private, HOST)]
    needed = {each for path in (*reads, RESOLVER) for each in _with_targets(path)}
    for path in fs.outermost(path for path in needed if {*hidden, *TEMPORARY} & set(path.parents)):
        argv += _mount("--ro-bind", path)
    return [*argv, *_mount("--bind", workdir)]


def _of_image(root: Root, private: Path, workdir: Path, reads: Iterable[Path]) -> list[str]:
    """Only folders are mounted from `reads`, since a file's mount point would count as an edit of the image."""
    top = str(root.path)
    argv = ["--bind", top, top, "--dev", f"{top}/dev", "--proc", f"{top}/proc", *_temporary(private, root)]
    folders = (each if each.is_dir() else each.parent for path in reads for each in _with_targets(path))
    for path in (*fs.outermost(folders), *filter(Path.exists, HOSTS_FILES)):
        argv += _mount("--ro-bind", path, root)
    return [*argv, *_mount("--bind", workdir, root), "--remount-ro", top]


def _temporary(private: Path, root: Root) -> list[str]:
    argv = []
    for number, path in enumerate(TEMPORARY):
        own = private / str(number)
        own.mkdir()
        own.chmod(0o1777)
        argv += ["--bind", str(own), str(root.mount_point(path))]
    return argv


def _homes() -> list[Path]:
    homes = {Path.home(), *(Path(each.pw_dir) for each in pwd.getpwall() if each.pw_uid == os.geteuid())}
    return sorted({home.resolve() for home in homes if home.is_dir()} - {Path("/")})


def _with_targets(path: Path) -> Iterator[Path]:
    """The files of a Hub snapshot are links into another folder, and so is an environment's Python."""
    if not (path.is_absolute() and path.exists()):
        return
    yield from (path, path.resolve())
    if (path / "pyvenv.cfg").is_file():
        for python in filter(Path.is_symlink, path.glob("bin/python*")):
            yield from ((python.parent / os.readlink(python)).parent.parent, python.resolve().parent.parent)
    elif path.is_dir():
        yield from fs.link_targets(path)


def _mount(how: str, path: Path, root: Root = HOST) -> list[str]:
    place = root.mount_point(path)
    # Left to bwrap, the folders on the way would be closed to all but root.
    return [*(word for each in reversed(place.parents) for word in ("--dir", str(each))), how, str(path), str(place)]


def _without_rights(account: Mapping[str, Any], root: Root) -> list[str]:
    """Only the host's own programs run as root."""
    if "user" not in account:
        return []
    user, group, groups = account["user"], account["group"], list(map(str, account["extra_groups"]))
    setpriv = ["setpriv", "--inh-caps=-all", "--no-new-privs"]
    if root.is_host:
        return [*setpriv, "--bounding-set=-all", f"--reuid={user}", f"--regid={group}", f"--groups={','.join(groups)}"]
    # The plus signs keep chroot from looking the numbers up with the image's libraries.
    chroot = ["chroot", f"--userspec=+{user}:+{group}", f"--groups=+{',+'.join(groups)}", str(root.path)]
    return [*setpriv, "--bounding-set=-all,+sys_chroot,+setuid,+setgid", *chroot]


def _start(script: Path, timeout: float) -> None:
    argv = ["env", "-i", f"PATH={machine.PATH}", "/bin/sh", str(script)]
    if os.geteuid() != 0 or not systemd.is_running():
        commands.run(argv, timeout=timeout)
        return
    unit = f"modelops-vllm-cell-{secrets.token_hex(4)}.service"
    filters = [OWN_NAMESPACES if each.startswith("RestrictNamespaces=") else each for each in FILTERS]
    # Its own limit ends it if this process is killed.
    properties = [f"--property={each}" for each in ("Type=oneshot", f"TimeoutStartSec={timeout + 5:.0f}", *filters)]
    try:
        commands.run(["systemd-run", "--quiet", "--collect", f"--unit={unit}", *properties, *argv], timeout=timeout)
    finally:
        subprocess.run(["systemctl", "stop", unit], capture_output=True, check=False)


def _end_of(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - SAID_BYTES))
        return file.read().decode(errors="replace").strip()
