import pytest

from support.sessions import InProcess, build_log


@pytest.mark.parametrize("switch", ["enablePruning", "archive"])
def test_with_trimming_off_no_tokenizer_is_loaded(tmp_path, switch):
    params = {
        "conversationId": "one",
        "call": {"name": "bash", "arguments": {"command": "make"}},
        "result": {"text": build_log("app", 2000), "isError": False},
        "settings": {switch: False, "tokenizer": str(tmp_path / "missing.json")},
    }
    assert InProcess(tmp_path).call("compaction/observe", params) == {}
