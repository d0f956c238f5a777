"""Which fresh results are large enough to trim. Most are not, so this imports none of the shrinkers."""

from dcp_protocol.settings import Settings
from dcp_server.conversation.model import Result
from dcp_server.conversation.tokens import Counter


def trims(settings: Settings) -> bool:
    # Without the archive, the model could never get at what it has not seen.
    return settings.enable_pruning and settings.archive


def tokens_over_threshold(result: Result, settings: Settings, count: Counter) -> int | None:
    """The result's size, if that calls for trimming."""
    tokens = round(count(result.text))
    return tokens if tokens >= settings.trim_threshold_tokens else None
