"""The engine serves from an image that has no driver."""

from lab import gpu_image
from lab.client import ask
from lab.gpu_host import current, pivot, shell


def test_an_unpacked_image_serves_on_the_card_with_the_hosts_driver(first, gateway, card):
    gpu_image.pack(first["release"]["engine"]["path"])
    try:
        run = pivot("imaged", {"enforce-eager": True}, engine=gpu_image.SOURCE)
    finally:
        shell(f"rm -r {gpu_image.FOLDER}")

    assert run.outcomes == ["switched"], run
    print(run.output.rpartition("PLAY [Report]")[2])
    assert ask(gateway).source == "imaged"
    engine, (replica,) = current()["release"]["engine"], current()["replicas"]
    assert not shell(f"find {engine['path']} -name 'libcuda.so*'")
    (holder,) = card()["holders"]
    assert holder["unit"] == replica["unit"]
    assert shell(f"[ /proc/{holder['pid']}/root -ef {engine['path']}/rootfs ] && echo image") == "image"
