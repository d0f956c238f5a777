"""The server collects cycles only seldom, so what leaves its cache must be freed without that."""

import gc

from dcp_server.conversation.memo import Analysed
from dcp_server.dialects.reader import Reader
from support.conversations import render
from support.sessions import InProcess, work


def test_evicted_conversations_leave_no_cycles(tmp_path):
    server = InProcess(tmp_path)
    server.context.reader = Reader(capacity=200_000)
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        for name in ("one", "two", "three", "four", "five", "six"):
            params = {"conversationId": name, "messages": render(work(10, name))}
            assert server.call("compaction/prune", {**params, "force": True})["edits"]
            server.call("compaction/summarize", params)
        gc.collect()
        assert [found for found in gc.garbage if isinstance(found, Analysed)] == []
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
