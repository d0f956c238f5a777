import json
import os
import random
import shutil
import sqlite3
import stat
from contextlib import closing, suppress

import pytest

from dcp_protocol.errors import Cancelled, Refusal
from dcp_server.archive import database
from dcp_server.archive.store import Archive
from dcp_server.conversation import model
from dcp_server.dialects.reader import Reader
from support.conversations import render, user
from support.sessions import InProcess, Session


@pytest.fixture
def path(session, local):
    """An archive with something in it, which nobody has open."""
    session.prune(session.work(6, "early"), force=True)
    local.context.archive.database.close()
    return local.context.archive.database.path


def on_disk(local):
    return b"".join(file.read_bytes() for file in local.context.state_dir.iterdir())


def refusal(session):
    with pytest.raises(Refusal) as refused:
        session.prune(session.work(8, "late"), force=True)
    assert refused.value.reason == "archive-unavailable"
    return str(refused.value)


def run(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_only_the_owner_can_read_it(session, path):
    path.chmod(0o644)
    session.prune(session.work(8), force=True)
    assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700
    assert [stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir()] == [0o600] * 3


def test_each_content_is_stored_once(local, path):
    before = run(path, "SELECT count(*) FROM items")
    other = Session(local, "other")
    other.prune(other.work(6, "early"), force=True)
    assert run(path, "SELECT count(*) FROM items") == before


def test_a_locked_archive_refuses_and_then_recovers(session, path, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 0.05)
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "is locked" in refusal(session)
    history = session.work(8, "late")
    assert session.restore(session.prune(history, force=True)) == history


def test_a_read_only_archive_refuses_edits_but_can_be_searched(session, path):
    content = bytearray(path.read_bytes())
    content[18] = 3  # a write version that SQLite only reads, which holds for root too
    path.write_bytes(content)
    assert "is read-only" in refusal(session)
    assert session.recall(query="early_0")["hits"]


@pytest.mark.parametrize("damage", [lambda whole: b"not a database" * 99, lambda whole: whole[:9000]])
def test_a_damaged_archive_is_named_and_left_as_it_is(session, path, damage):
    damaged = damage(path.read_bytes())
    path.write_bytes(damaged)
    assert f"{path} is damaged" in refusal(session)
    assert path.read_bytes() == damaged


def test_a_flipped_byte_is_never_restored(session, local, path):
    pruned = session.prune(session.work(6, "early"))
    local.context.archive.database.close()
    path.write_bytes(path.read_bytes().replace(b"unit 60 of", b"unit 61 of"))
    with pytest.raises(Refusal, match="does not match its content"):
        session.restore(pruned)


def test_a_newer_format_is_left_alone(session, path):
    session.recall(query="early")
    run(path, "PRAGMA user_version = 2")
    assert "newer dcp-server" in refusal(session)


def test_a_file_in_the_place_of_the_folder(session, local):
    local.context.state_dir.write_text("")
    assert "cannot be opened" in refusal(session)


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot delete an open file")
def test_a_deleted_archive_is_made_anew(session, local, tmp_path):
    history = session.work(8)
    session.prune(history, force=True)
    shutil.rmtree(local.context.state_dir)
    pruned = session.prune(history, force=True)
    assert Session(InProcess(tmp_path)).restore(pruned) == history


def test_a_collision_is_an_error_and_overwrites_nothing(session, path, monkeypatch):
    before = run(path, "SELECT ref, body FROM items")
    monkeypatch.setattr(model, "content_ref", lambda content: before[0][0])
    with pytest.raises(Refusal) as refused:
        Session(session.server, "other").prune(session.work(8, "late"), force=True)
    assert refused.value.reason == "ref-collision"
    assert run(path, "SELECT ref, body FROM items") == before


def test_what_another_server_forgot_is_stored_again(session, tmp_path):
    history = session.work(8)
    session.compact(history, force=True)
    Session(InProcess(tmp_path)).forget()
    assert session.restore(session.compact(history, force=True)) == history


def test_forget_leaves_no_trace(local, tmp_path):
    sessions = [Session(local, f"conversation-{name}") for name in "abcd"]
    for steps in range(4, 24, 4):
        for each in sessions:
            each.prune(each.work(steps, f"{each.conversation_id}-text", lines=30), force=True)
    idle_server = Session(InProcess(tmp_path), sessions[0].conversation_id)
    assert idle_server.recall(query="text_1")["hits"]
    for each in sessions:
        each.compact(each.work(20, f"{each.conversation_id}-text", lines=30), force=True)
        size = local.context.archive.size()
        assert each.conversation_id.encode() in on_disk(local)
        assert each.forget()["deleted"] > 20
        assert each.conversation_id.encode() not in on_disk(local)
        assert local.context.archive.size() < size
    assert idle_server.recall(query="text_1")["hits"] == []


def test_forget_spares_what_another_conversation_holds(session, local):
    other, shared = Session(local, "other"), session.work(8)
    seen = other.prune(shared, force=True)
    session.prune(session.work(12), force=True)
    result = session.forget()
    assert (result["deleted"], result["spared"]) == (4, json.dumps(seen).count("[pruned"))
    assert session.recall(query="job_0")["hits"] == []
    assert other.restore(seen) == shared


def test_forget_says_so_when_a_reader_keeps_the_log_alive(session, local, path, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 0.05)
    session.prune(session.work(8, "late"), force=True)
    with closing(sqlite3.connect(path, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM items").fetchall()
        with pytest.raises(Refusal, match="Forget again"):
            session.forget()
    session.forget()
    assert b"late_" not in on_disk(local)


@pytest.mark.parametrize("limit", [{"maxSummaryTokens": 10}, {"maxSummaryChars": 50}])
def test_a_long_span_that_is_refused_is_not_stored(session, limit):
    with pytest.raises(Refusal, match="No checkpoint fits"):
        session.ask("summarize", session.work(20), settings=limit)
    assert session.forget()["deleted"] == 0


def test_forget_leaves_no_copy_in_the_gaps_of_pages(local):
    """SQLite moves rows when it balances pages, and `secure_delete` does not zero where they stood."""
    archive, chance, live = local.context.archive, random.Random(0), []
    for number in range(300):
        live += [f"K{number:04}Z"] * (len(live) < 8)
        name = chance.choice(live)
        sizes = [chance.choice([1, 5, 20, 100, 300, 900]) for _ in range(chance.randint(1, 12))]
        raws = [{"role": "user", "content": f"{number}.{at} " + f"{name} " * size} for at, size in enumerate(sizes)]
        archive.keep_span(name, "dsh", local.context.reader.read("dsh", raws).messages)
        if number % 8 == 7:
            archive.forget(name := live.pop(chance.randrange(len(live))))
            assert name.encode() not in on_disk(local)


@pytest.mark.parametrize("loss", ["forgotten", "forgotten elsewhere", "deleted", "rolled back", "other conversation"])
def test_a_span_that_grew_is_whole_whatever_became_of_its_start(tmp_path, loss):
    messages = Reader().read("dsh", render([user("one"), user("two"), user("three")])).messages
    archive = Archive(tmp_path)
    if loss == "rolled back":
        with suppress(Cancelled), archive.database.transaction(write=True):
            archive.keep_span("a", "dsh", messages[:2])
            raise Cancelled
    else:
        archive.keep_span("b" if loss == "other conversation" else "a", "dsh", messages[:2])
    if loss == "deleted":
        archive.database.close()
        archive.database.path.unlink()
    elif loss.startswith("forgotten"):
        (archive if loss == "forgotten" else Archive(tmp_path)).forget("a")
    archive.keep_span("a", "dsh", messages)
    assert [archive.held("a", message.ref).message().raw for message in messages] == [each.raw for each in messages]
