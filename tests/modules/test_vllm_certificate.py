import contextlib
import ssl

import pytest
from support import run_module

NAMES = ["gpu1.example.com", "192.0.2.1", "2001:db8::1", "0.0.0.0", "", "a,DNS:other.example.com"]


def shake_hands(pem, name, *files):
    """A client that trusts only `pem` calls a server that has these files."""
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(*files)
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    client = ssl.create_default_context(cadata=pem).wrap_bio(down, up, server_hostname=name)
    for side in (client, server.wrap_bio(up, down, server_side=True)):
        with contextlib.suppress(ssl.SSLWantReadError):
            side.do_handshake()
    client.do_handshake()


@pytest.mark.parametrize("names", [["both.pem"], ["cert.pem", "key.pem"]])
def test_a_client_trusts_it_for_the_hosts_names_alone(tmp_path, names):
    files = [tmp_path / name for name in names]
    given = {**dict(zip(("certificate", "key_file"), files)), "names": NAMES}
    assert (run_module("vllm_certificate", check_mode=True, **given)["changed"], [*tmp_path.iterdir()]) == (True, [])

    made, again = run_module("vllm_certificate", **given), run_module("vllm_certificate", **given)

    for name in NAMES[:3]:
        shake_hands(made["pem"], name, *files)
    with pytest.raises(ssl.SSLCertVerificationError):
        shake_hands(made["pem"], "other.example.com", *files)
    assert (made["changed"], again["changed"], again["pem"]) == (True, False, made["pem"])
    assert ("PRIVATE" in str(made), files[-1].stat().st_mode & 0o077, sorted(tmp_path.iterdir())) == (False, 0, files)


def test_a_file_that_is_there_is_never_replaced(tmp_path):
    (tmp_path / "own.pem").write_text("mine")
    result = run_module("vllm_certificate", certificate=tmp_path / "own.pem", names=NAMES)
    assert ("holds no PEM certificate" in result["msg"], (tmp_path / "own.pem").read_text()) == (True, "mine")
