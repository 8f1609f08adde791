"""A self-signed certificate for a host's gateway. Its key is made on the host, and never leaves it."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterable
from pathlib import Path

from .._base import fs
from .._base.commands import run
from .._base.errors import Refusal

MARK = "# Made by modelops.vllm.\n"  # readers of PEM pass over text outside its blocks
DAYS = 3650
KEY = ("openssl", "genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256")
# No authority, so that a client which trusts one host does not trust it to speak for others.
EXTENSIONS = ("basicConstraints=critical,CA:FALSE", "extendedKeyUsage=serverAuth")
PUBLIC = re.compile(r"-----BEGIN CERTIFICATE-----\n[^-]+-----END CERTIFICATE-----\n?")


def require(files: Iterable[Path]) -> None:
    if absent := [str(path) for path in files if not path.is_file()]:
        remedy = "Put your certificate there, or run the playbook `certificate`, which makes one."
        raise Refusal(f"This host has no {' and no '.join(absent)} for the gateway's TLS.", remedy)


def is_ours(path: Path) -> bool:
    return path.is_file() and fs.read_text(path).startswith(MARK)


def public_part(path: Path) -> str:
    return "".join(PUBLIC.findall(fs.read_text(path)))


def issued_to(path: Path) -> str:
    """A DNS name that an authority vouches for in it. Empty for one that is self-signed, or has none."""
    shown = ["-issuer_hash", "-subject_hash", "-subject", "-nameopt", "RFC2253", "-ext", "subjectAltName"]
    text = run(["openssl", "x509", "-in", path, "-noout", *shown], remedy="See that the package openssl is installed.")
    issuer, subject = text.split()[:2]
    names = [*re.findall(r"DNS:([\w*.-]+)", text), *re.findall(r"CN=([\w*.-]+)(?:,|$)", text, re.MULTILINE)]
    return "" if issuer == subject else next(iter(names), "")


def ensure(certificate: Path, key: Path, names: Iterable[str], *, dry_run: bool) -> tuple[bool, str]:
    """Whether one was made, and the certificate without its key. Neither file is replaced if it exists."""
    subjects = list(dict.fromkeys(filter(None, map(_subject, names))))
    is_new = not certificate.exists()
    if is_new and not subjects:
        raise Refusal("The certificate would name no host.", "Give the name or the address that clients use.")
    if is_new and not dry_run:
        _make(certificate, key, subjects)
    public = public_part(certificate)
    if not (public or is_new):
        raise Refusal(f"{certificate} holds no PEM certificate.", "Move it away, or name another path.")
    return is_new, public


def _make(certificate: Path, key: Path, subjects: list[str]) -> None:
    remedy = "See that the package openssl is installed."
    # Under another name until it is whole, where one file holds both.
    signer = key.with_name(f".{key.name}.partial") if key == certificate else key
    if not signer.exists():
        fs.write(signer, MARK + run(KEY, remedy=remedy), mode=0o600)
    command = ["openssl", "req", "-x509", "-key", str(signer), "-days", str(DAYS)]
    command += ["-subj", f"/CN={subjects[0].partition(':')[2][:64]}"]
    command += [f"-addext={each}" for each in (*EXTENSIONS, f"subjectAltName={','.join(subjects)}")]
    public = run(command, remedy=remedy)
    if signer == key:
        fs.write(certificate, MARK + public)
    else:
        fs.write(certificate, MARK + public + fs.read_text(signer), mode=0o600)
        signer.unlink()


def _subject(name: str) -> str:
    """Empty for what no client can ask for, such as 0.0.0.0."""
    try:
        address = ipaddress.ip_address(name.strip("[]").partition("%")[0])
    except ValueError:
        return f"DNS:{name}" if re.fullmatch(r"[\w.-]+", name, re.ASCII) else ""
    return "" if address.is_unspecified else f"IP:{address}"
