"""The searchable text of the conversations in use. It lives in memory, so the disk holds each content once."""

import time
import unicodedata
from collections import OrderedDict

import attrs

from dcp_protocol.errors import Refusal
from dcp_server.archive.database import Database
from dcp_server.archive.items import Item
from dcp_server.archive.text import plain_text
from dcp_server.conversation.model import SPAN

_CONVERSATIONS = 4
_SLICE_SECONDS = 0.001


def fold(text: str) -> bytes:
    """The form in which texts and queries are compared: letter case, width and the kind of slash don't count."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).casefold()
    return text.encode("utf-8", "surrogatepass").lower().replace(b"\\", b"/")


@attrs.define
class _Texts:
    by_id: dict[int, tuple[str, bytes]] = attrs.Factory(dict)  # the ref and the folded text
    waiting: list[int] | None = None  # the ids still to read, or None until the database was asked


class Index:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._recent: OrderedDict[bytes, _Texts] = OrderedDict()

    def expect(self, holder: bytes) -> _Texts:
        """Notes that a conversation may hold more, or less, than was read."""
        texts = self._recent.setdefault(holder, _Texts())
        texts.waiting = None
        self._recent.move_to_end(holder)
        if len(self._recent) > _CONVERSATIONS:
            self._recent.popitem(last=False)
        return texts

    def drop(self, holder: bytes) -> None:
        self._recent.pop(holder, None)

    def advance(self) -> bool:
        """Reads for a moment, and says whether to call again."""
        for holder, texts in reversed(self._recent.items()):
            if texts.waiting != []:
                try:
                    self._read(holder, texts, until=time.monotonic() + _SLICE_SECONDS)
                except Refusal:  # the next search meets the same trouble, and reports it
                    self.drop(holder)
                return True
        return False

    def texts(self, holder: bytes) -> list[tuple[str, bytes]]:
        """The ref and the folded text of all that a conversation holds now, oldest first."""
        texts = self.expect(holder)
        self._read(holder, texts, until=float("inf"))
        return [texts.by_id[item] for item in sorted(texts.by_id)]

    def _read(self, holder: bytes, texts: _Texts, until: float) -> None:
        if not self._database.exists():
            texts.by_id, texts.waiting = {}, []
            return
        with self._database.transaction() as db:
            if texts.waiting is None:
                query = "SELECT id, ref FROM holdings JOIN items ON id = item WHERE holder = ? AND kind != ?"
                held = dict(db.execute(query, (holder, SPAN)))
                texts.by_id = {item: entry for item, entry in texts.by_id.items() if held.get(item) == entry[0]}
                texts.waiting = [item for item in held if item not in texts.by_id]
            while texts.waiting and time.monotonic() < until:
                item = texts.waiting.pop()
                if row := db.execute("SELECT ref, kind, body FROM items WHERE id = ?", (item,)).fetchone():
                    texts.by_id[item] = row[0], fold(plain_text(self._database.intact(Item(*row)).message()))
