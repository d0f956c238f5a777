"""Hosts prune first, so a span often holds stubs."""

import pytest

from dcp_protocol.settings import Settings
from dcp_server.checkpoint.write import Writer
from dcp_server.conversation.model import Conversation
from dcp_server.conversation.tokens import calibrated
from dcp_server.dialects.reader import Reader
from support.checkpoints import BULK, line_with
from support.conversations import render, step, user
from support.pruning import TAIL, chatter, failing_log, prune, read, shell


def after_pruning(turn, language):
    pruned, planned = prune(render([user("Start."), turn, *TAIL, BULK]), settings={"language": language})
    assert planned.rewrites
    return Writer(Reader().read("dsh", pruned), Conversation([]), Settings(), calibrated, with_refs=False).write().text


pytestmark = pytest.mark.parametrize("language", ["en", "zh"])


def test_an_outline_still_gives_the_definitions(language):
    entry = line_with(after_pruning(read("billing", 8), language), "billing.py (read")
    assert all(f"billing_{n}" in entry for n in range(8))


def test_matches_keep_their_folders(language):
    places = [f"services/billing/{path}" for path in ("api/routes.py", "store/ledger.py")]
    matches = [f"{place}:{n}:    total = price_of(item, {n}) + surcharge" for place in places for n in range(1, 40)]
    text = after_pruning(shell("rg -n price", "\n".join([*matches, f"{places[1]}:50:def price_of(item):"])), language)
    assert "- services/billing/\n  - api/: routes.py\n  - store/: ledger.py (price_of)" in text


def test_a_failure_stays_open(language):
    assert "test_blocks_the_sixth_try" in line_with(after_pruning(shell("pytest", failing_log()), language), "[open]")


def test_a_launch_stays_a_running_job(language):
    output = f"Async agent launched successfully.\nagentId: a57f376 (internal)\n{chatter('advice')}"
    text = after_pruning(step("Agent", {"description": "Audit", "prompt": "Go."}, output), language)
    assert "- Started: `a57f376`" in text
    assert "report" not in text
