import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._gates.model import speculation

ALL = {"declared": True, "in_engine": True, "in_checkpoint": True}


@pytest.mark.parametrize("lacking", ALL)
@pytest.mark.parametrize(("value", "status"), [(True, "pass"), (False, "fail"), (None, "warn")])
def test_mtp_needs_all_three(lacking, value, status):
    (found,) = speculation.judge({"method": "deepseek_mtp"}, {"mtp": {**ALL, lacking: value}}, {}, None)
    assert found["status"] == status


def test_eagle3_needs_the_interface_and_a_draft():
    checks = speculation.judge({"method": "eagle3"}, {"eagle3": {"in_engine": False}}, {}, None)
    assert [(each["name"], each["status"]) for each in checks] == [("eagle3", "fail"), ("draft", "fail")]
