from support.awx_apply import SITE, apply, prepared


def test_applying_the_objects_again_writes_none():
    api = prepared()
    first = apply(api, SITE)
    assert (first.returncode, bool(api.writes)) == (0, True), first.stdout
    api.writes.clear()

    second = apply(api, SITE)

    assert (second.returncode, api.writes) == (0, []), second.stdout
    assert "changed=0" in second.stdout
