"""`dcp-server hook claude-code`. Claude Code writes its own summary; this archives before it and adds facts after."""

import json
import shlex
import sys
from pathlib import Path

import attrs
import click

from dcp_protocol.errors import DcpError, Reason, Refusal
from dcp_protocol.fields import JsonObject
from dcp_server.cli import shared
from dcp_server.conversation.tokens import utf16_length
from dcp_server.install.bundled import server_command
from dcp_server.service import dispatch
from dcp_server.service.context import Context
from dcp_server.transcripts import Transcript

# In UTF-16 units. Claude Code puts a longer text in a file, and shows the model only its start.
CONTEXT_LIMIT = 10_000

_INTRODUCTION = "Facts quoted from the conversation before it was compacted:"
_HOW_TO_RECALL = (
    "dcp_recall is a command here, not a tool. In Bash, this searches all that was compacted for WORDS, "
    "or opens a ref given in their place:"
)


@attrs.frozen
class _Event:
    name: str
    conversation_id: str
    transcript_path: Path


@click.command("hook")
@click.argument("host", type=click.Choice(["claude-code"]))
def command(host: str) -> None:
    """Serve a Claude Code hook, whose event is on stdin. `dcp-server install claude-code` sets it up."""
    try:
        if event := _compaction_event(json.loads(sys.stdin.buffer.read())):
            _serve(event)
    except (DcpError, OSError, ValueError) as error:
        # Exit code 1, which Claude Code reports and passes over. Only 2 would block the compaction.
        raise click.ClickException(f"dcp-server left this compaction alone: {error}") from None


def _compaction_event(payload: object) -> _Event | None:
    match payload:
        case {"hook_event_name": str(name), "session_id": str(session), "transcript_path": str(written), **rest}:
            path = Path(written).expanduser()
        case _:
            raise ValueError("stdin must be a hook's JSON, with hook_event_name, session_id and transcript_path")
    if name != "PreCompact" and (name, rest.get("source")) != ("SessionStart", "compact"):
        return None
    if not (agent := rest.get("agent_id")):
        return _Event(name, session, path)
    # A subagent is given the main transcript's path, and must not get the main conversation's facts.
    own = path.with_suffix("") / "subagents" / f"agent-{agent}.jsonl"
    return _Event(name, f"{session}/{agent}", own) if own.is_file() else None


def _serve(event: _Event) -> None:
    context = Context()
    with event.transcript_path.open("rb") as file:
        transcript = shared.load_transcript(file)
    if event.name == "PreCompact":
        if context.settings().archive and transcript.history:
            history = context.reader.read(transcript.dialect, transcript.history)
            context.archive.keep_span(event.conversation_id, transcript.dialect, history.messages)
        return
    text = _supplement(context, event.conversation_id, transcript)
    shared.print_json({"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}})


def _supplement(context: Context, conversation_id: str, transcript: Transcript) -> str:
    """From the whole history, which reads the same whether or not the new summary has reached the file."""
    settings = context.settings()
    recall = [_HOW_TO_RECALL, _recall_command(conversation_id)] if settings.archive else []
    room = CONTEXT_LIMIT - utf16_length("\n\n".join([_INTRODUCTION, "", *recall]))
    params: JsonObject = {
        "messages": transcript.history,
        "dialect": transcript.dialect,
        "conversationId": conversation_id,
        "settings": {"maxSummaryChars": min(room, settings.max_summary_chars or room), "enableSummary": False},
    }
    try:
        checkpoint = dispatch.call(context, "compaction/summarize", params)["summary"][0]["text"]
    except Refusal as refusal:
        if refusal.reason is not Reason.TOO_SMALL:
            raise
        return "\n\n".join(recall)
    return "\n\n".join([_INTRODUCTION, checkpoint, *recall])


def _recall_command(conversation_id: str) -> str:
    program, *arguments = server_command()
    return shlex.join([Path(program).as_posix(), *arguments, "recall", "--conversation", conversation_id, "WORDS"])
