"""Redacts keys, tokens and passwords. Those known by their shape are found here."""

import re
import string
from collections.abc import Iterator
from functools import cache

from dcp_server.conversation.byte_tables import byte_table
from dcp_server.evidence.scanning import Scanner
from dcp_server.evidence.secret_labels import (
    CJK_LABELS,
    TRIGGERS,
    Span,
    cjk_secrets,
    is_placeholder,
    labelled_secrets,
    looks_random,
)

REDACTED = "[redacted]"

# Every provider's key holds a long run of these characters, which `find` locates far faster than a regex.
_KEY_MASK = byte_table(((string.ascii_letters + string.digits + "_-").encode(), ord("k")), others=ord(" "))
_LONG_RUN = 20
_END_OF_LONG_RUN = b"k" * _LONG_RUN + b" "
_PREFIX_REACH = 36  # a key may begin this far before its long run, parted from it by a dot or a colon

# How providers' keys start, and how they go on. Ordinary names also start in the first two ways.
_PLAIN_KEYS = {
    "(?:sk|rk|pplx|xai|tvly|nvapi|csk|tgp)-": r"[\w-]{18,}",
    "(?:rk_live|sk|whsec|gsk|hf|r8|npm|sbp|sb_secret|lin_api|ntn|lsv2|pcsk|glsa|sntry[su]|figd)_": r"\w{16,}",
}
_MARKED_KEYS = {
    "gh[pousr]_": r"[\dA-Za-z]{20,}",
    "github_pat_": r"\w{22,}",
    "(?:pypi-AgE|dckr_pat_|GOCSPX-)": r"[\w-]{20,}",
    r"(?:gl(?:pat|rt|dt|ptt)-|ya29\.)": r"[\w.-]{20,}",
    "(?:xox[abeoprs]|xapp)-": r"\d[\w-]{10,}",
    "AIza": r"[\w-]{30,}",
    "(?:AKIA|ASIA)": r"[\dA-Z]{16}\b",
    "LTAI": r"[\dA-Za-z]{16,20}\b",
    "AKID": r"[\dA-Za-z]{28,}",
    "AGE-SECRET-KEY-1": r"[\dA-Z]{20,}",
    "(?:do[opr]_v1_|shp(?:at|ca|pa|ss)_|dapi)": r"[\da-f]{32,}",
    r"hv[sb]\.": r"[\w-]{24,}",
    "ATATT3": r"[\w=-]{20,}",
    r"SG\.": r"[\w-]{20,24}\.[\w-]{20,}",
    r"[\da-f]{32}\.": r"[\dA-Za-z]{16}\b",
    r"\d{8,10}:AA": r"[\w-]{30,}",
    "eyJ": r"[\w-]{8,}+(?:\.[\w-]*+){0,4}",
}
_PROVIDER_KEY = re.compile(
    r"(?:(?<![\dA-Za-z])|(?<=\\[nrt])|(?<=%[23][\dA-F])|(?<=bot))"
    f"(?:(?P<plain>{'|'.join(map(''.join, _PLAIN_KEYS.items()))})|{'|'.join(map(''.join, _MARKED_KEYS.items()))})",
    re.ASCII,
)
_TOKEN_END = re.compile(r"[\w.=-]*+", re.ASCII)

_ARGUMENT = r"""(?:"(?P<double>[^"\r\n]++)"|'(?P<single>[^'\r\n]++)'|["']?(?P<bare>[^\s"'`]++))"""
_SAME_COMMAND = r"(?:[^\r\n|;&]|(?<=[\\`])\r?\n){0,400}?"

# The lines of a key may be numbered, quoted or escaped, and its end may have been clipped.
_LINE_GAP = r"""(?:[\s"'+,>#*|:→-]|\\[rn]|\d{1,6}\b){0,40}"""
_KEY_LINE = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\r\n\\]{0,80}+|(?:[\dA-Za-z+/=]|\\/){16,}+"
_PRIVATE_KEY = (
    r"BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn])*+"
    rf"((?:{_LINE_GAP}?(?:{_KEY_LINE}))++(?:{_LINE_GAP}?[\dA-Za-z+/=]{{1,15}}+(?={_LINE_GAP}-----END))?)"
)

# By what stands in lower case in any text that they match. The last group that matches is the secret.
_PATTERNS = {
    "private key": [_PRIVATE_KEY],
    "://": [
        r"://[^\s/:@\"'<>]{0,200}+:(?!\d{1,5}[/?#,])([^\s\"'<>/]{1,200}|[^\s\"'<>@]{1,60}(?<!/))@(?=[\w\[$<{])",
        r"://(?<!ssh://)([\dA-Za-z_-]{24,}+)@",
    ],
    "hooks": [r"hooks\.slack\.com/services/([\w/-]{24,})", r"discord(?:app)?\.com/api/webhooks/([\w/-]{24,})"],
    "bearer": [r"(?i:bearer) ++(?=[A-Za-z_.~+/-]{0,40}+\d|[A-Za-z]{24})([\w.~+/=-]{8,}(?<!\.))"],
    "authorization": [
        r"(?i:authorization[\\\"'\]]*+ *+[:=,] *+[\\\"'`]*+(?:bearer|basic|token|bot|apikey)) ++"
        r"(?!(?i:token|auth|header|scheme|realm|credential))([\w.~+/=:-]{4,}(?<!\.))"
    ],
    "basic ": [r"Basic (?=[\w+/]{0,40}?[a-z\d][A-Z][\w+/]{0,40}?[\d=])((?:[\dA-Za-z+/=]{4}){3,}+)(?![\w.(])"],
    "cookie": [r"(?i:cookie)[\\\"']*+: *+[\\\"']*+[\w.-]{1,64}+=((?:[^\s\"'`\\]|(?<=;) ){8,})"],
    " -p": [
        rf"mysql(?:dump|admin|import|sh)?\b{_SAME_COMMAND} -p(?!\d+:\d){_ARGUMENT}",
        rf"mariadb\b{_SAME_COMMAND} -p(?!\d+:\d){_ARGUMENT}",
        rf"sshpass +-p *{_ARGUMENT}",
        rf"(?:docker|podman|az|registry|oc) login\b{_SAME_COMMAND} -p +{_ARGUMENT}",
        rf"sqlcmd\b{_SAME_COMMAND} -P *{_ARGUMENT}",
        rf"mongo(?:sh|dump|restore)\b{_SAME_COMMAND} -p +{_ARGUMENT}",
    ],
    "redis-cli": [rf"redis-cli\b{_SAME_COMMAND} -a +{_ARGUMENT}"],
    "curl": [
        rf"curl\b{_SAME_COMMAND}\s(?:-[A-Za-z]{{0,4}}[uU] *|--(?:proxy-)?user[ =]+)"
        r"""(?:"[^\s:"]{0,200}+:([^"\r\n]++)|'[^\s:']{0,200}+:([^'\r\n]++)|[^\s:]{0,200}+:(?!//)([^\s"'`]++))"""
    ],
    "-securestring": [rf"(?i:ConvertTo-SecureString +(?:-(?:AsPlainText|Force|String) +)*+)(?!-){_ARGUMENT}"],
    "identified ": [r"(?i:identified (?:with \w+ )?by) +['\"]([^'\"\r\n]++)"],
}
_SIGNS = [*TRIGGERS, *_PATTERNS, *CJK_LABELS]
_SCANNER = Scanner([*(f"(?i){sign}" for sign in _SIGNS), "|".join(_PLAIN_KEYS | _MARKED_KEYS)])


def may_hold_secrets(text: str) -> bool:
    """Where this is false, `redact` changes neither the text nor any part of it."""
    return bool(_SCANNER.scan(text.encode("utf-8", "replace")))


def redact(text: str) -> str:
    """The text with `[redacted]` in place of each secret."""
    if not (found := _SCANNER.scan(text.encode("utf-8", "replace"))):
        return text
    ascii_text = text.encode("ascii", "replace")  # one byte a character, so positions carry over
    lower = ascii_text.lower().decode()
    spans: list[Span] = []
    for which in found:
        if which == len(_SIGNS):
            spans += _provider_keys(text, ascii_text.translate(_KEY_MASK) + b" ")
        elif (sign := _SIGNS[which]) in _PATTERNS:
            spans += _shaped_secrets(text, sign)
        else:
            spans += labelled_secrets(text, lower, sign) if sign.isascii() else cjk_secrets(text, sign)
    return _without(text, spans) if spans else text


@cache
def _shapes(sign: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.ASCII) for pattern in _PATTERNS[sign]]


def _shaped_secrets(text: str, sign: str) -> Iterator[Span]:
    for pattern in _shapes(sign):
        for match in pattern.finditer(text):
            group = match.lastindex or 0
            if not is_placeholder(match[group]):
                yield match.span(group)


def _provider_keys(text: str, mask: bytes) -> Iterator[Span]:
    end = 0
    while (inside := mask.find(_END_OF_LONG_RUN, end)) >= 0:
        run = mask.rfind(b" ", 0, inside) + 1
        start = max(end, run - _PREFIX_REACH) if text.endswith((".", ":"), 0, run) else run
        end = _TOKEN_END.match(text, run).end()  # type: ignore[union-attr]
        for key in _PROVIDER_KEY.finditer(text, start, end):
            if _is_key(key):
                yield key.start(), key.start() + len(key[0].rstrip("."))


def _is_key(match: re.Match[str]) -> bool:
    if match["plain"]:  # `sk-` and `npm_` also begin ordinary names
        return re.search("[a-z][A-Z]", match[0]) is not None or looks_random(match[0])
    return not match[0].startswith("eyJ") or "." in match[0].rstrip(".")  # without a dot, it is any JSON in base64


def _without(text: str, spans: list[Span]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not pieces:
            pieces += text[done:start], REDACTED
        done = max(done, end)
    return "".join(pieces) + text[done:]
