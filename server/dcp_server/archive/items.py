"""What the archive stores: a message, a span of messages, or a fresh result with its call."""

import hashlib
import json
from typing import NamedTuple, cast

from dcp_protocol.fields import DialectName
from dcp_server.conversation.model import SPAN, Call, Message, Result, encode_span
from dcp_server.conversation.refs import content_ref
from dcp_server.dialects.registry import DIALECTS

OUTPUT = "output"


class Item(NamedTuple):
    ref: str
    kind: str  # SPAN, OUTPUT, or the dialect of a message
    body: bytes  # what the ref is derived from

    def members(self) -> list[str]:
        """The refs of a span's messages."""
        return self.body.decode().split()[1:]

    def message(self) -> Message:
        """A message, or a result with its call in the form of one."""
        raw = json.loads(self.body)
        if self.kind != OUTPUT:
            return DIALECTS[cast(DialectName, self.kind)].parse(raw)
        call = Call(raw["id"], raw["name"], raw["arguments"])
        return Message(raw, (call, Result(call.id, raw["text"], raw["isError"])))


def message_items(messages: list[Message], dialect_name: str) -> list[Item]:
    return [Item(message.ref, dialect_name, message.encoded) for message in messages]


def span_item(messages: list[Message]) -> Item:
    body = encode_span(messages)
    return Item(content_ref(body), SPAN, body)


def output_item(call: Call, result: Result) -> Item:
    raw = {"id": call.id, "name": call.name, "arguments": call.arguments}
    body = json.dumps({**raw, "text": result.text, "isError": result.is_error}, separators=(",", ":")).encode()
    return Item(content_ref(body), OUTPUT, body)


def holder_of(conversation_id: str) -> bytes:
    """A conversation's key. A digest makes any string safe, and keeps the id itself off the disk."""
    return hashlib.sha256(conversation_id.encode("utf-8", "surrogatepass")).digest()[:16]
