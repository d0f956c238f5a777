"""Reads histories, and remembers their messages, since hosts send the same ones again at every step."""

import gc
import json
from collections import OrderedDict

from dcp_protocol.errors import InvalidParams
from dcp_protocol.fields import DialectName, JsonObject
from dcp_server.conversation.memo import Analysed
from dcp_server.conversation.model import Conversation, Message, encode
from dcp_server.dialects.detection import fitting, misfit
from dcp_server.dialects.registry import DIALECTS

# Room for over a million tokens. With their analyses, messages take some ten times their weight in memory.
_CAPACITY = 10 * 2**20
_OVERHEAD = 600  # the objects around even the shortest message

_Encoded = tuple[JsonObject, bytes]  # while the message is held, no other object gets its id


class Reader:
    def __init__(self, capacity: int = _CAPACITY) -> None:
        self._capacity = capacity
        self._weight = 0
        self._overflow = 0  # the weight of the messages that found no room, since the last collection
        self._cache: OrderedDict[tuple[str, bytes], Message] = OrderedDict()
        # By path and identity. A resent message mostly comes as the same object, which need not be encoded again.
        self._latest: dict[str, dict[int, _Encoded]] = {}

    def read(self, dialect_name: DialectName, raws: list[JsonObject], path: str = "$.messages") -> Conversation:
        """Raises InvalidParams if a message is not of this dialect. Nothing may change a message once it is read."""
        if self._overflow > self._capacity:
            gc.collect()  # for the same cycles as in `_evict`; the interpreter would wait far longer
            self._overflow = 0
        messages: list[Message] = []
        room = self._capacity
        earlier = self._latest.get(path, {})
        latest = self._latest[path] = {}
        try:
            for raw in raws:
                _, encoded = entry = earlier.get(id(raw)) or (raw, encode(raw))
                key, weight = (dialect_name, encoded), _weight_of(encoded)
                message = self._cache.get(key) or _parse(dialect_name, raws, len(messages), path)
                message.encoded = encoded
                messages.append(message)
                # Of a history that is too large, the start stays. Otherwise its end would always push that out.
                if weight > room:
                    self._overflow += weight
                    continue
                room -= weight
                latest[id(raw)] = entry
                self._keep(key, message)
        except (ValueError, RecursionError) as error:
            raise InvalidParams(f"{path}[{len(messages)}]", "is nested too deeply") from error
        finally:
            self._evict()
        return Conversation(messages)

    def read_stored(self, dialect_name: DialectName, bodies: list[bytes], path: str) -> list[Message]:
        """Reads messages from their encoded form."""
        messages = [
            self._cache.get((dialect_name, body)) or _parse(dialect_name, [json.loads(body)], 0, path)
            for body in bodies
        ]
        self.expect(dialect_name, messages)
        return messages

    def expect(self, dialect_name: DialectName, messages: list[Message]) -> None:
        """Remembers messages of our own making, which the next request will bring back."""
        for message in messages:
            self._keep((dialect_name, message.encoded), message)
        self._evict()

    def _keep(self, key: tuple[str, bytes], message: Message) -> None:
        if key not in self._cache:
            self._cache[key] = message
            self._weight += _weight_of(key[1])
        self._cache.move_to_end(key)

    def _evict(self) -> None:
        while self._weight > self._capacity:
            (_, encoded), message = self._cache.popitem(last=False)
            self._weight -= _weight_of(encoded)
            # The analyses of a call and of its result name each other, and that cycle would keep both alive.
            for analysed in (message, *message.parts):
                if isinstance(analysed, Analysed):
                    analysed.memo.clear()


def _weight_of(encoded: bytes) -> int:
    return len(encoded) + _OVERHEAD


def _parse(dialect_name: DialectName, raws: list[JsonObject], at: int, path: str) -> Message:
    raw = raws[at]
    if not isinstance(raw, dict):
        raise InvalidParams(f"{path}[{at}]", "a message must be an object")
    if trait := misfit(raw, dialect_name):
        fit = fitting(other for other in raws if isinstance(other, dict))
        if fit:
            advice = f'These messages fit "{fit[0]}": send that as `dialect`.'
        elif fit := fitting([raw]):
            advice = f'It fits "{fit[0]}", but other messages do not.'
        else:
            advice = f"It fits none of {', '.join(DIALECTS)}."
        raise InvalidParams(f"{path}[{at}]", f"does not fit the dialect {dialect_name}, because it {trait}. {advice}")
    return DIALECTS[dialect_name].parse(raw)
