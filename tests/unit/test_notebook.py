import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._host.disk import Disk
from ansible_collections.modelops.vllm.plugins.module_utils._service.notebook import Notebook


@pytest.mark.parametrize("unread", ['{"format": 1, "notes": {"a', '{"format": 2, "notes": {"a": 1}}', "[]"])
def test_what_cannot_be_read_is_kept(tmp_path, unread):
    notebook = Notebook(Disk(), tmp_path / "history.json", 1, "notes", dict)
    for number in (1, 2):
        notebook.path.write_text(unread)
        assert notebook.read() is None
        notebook.write({"new": 0})
        notebook.write({"new": number})
        assert notebook.read() == {"new": number}
    assert [path.read_text() for path in tmp_path.glob("history.unread-*.json")] == [unread] * 2
