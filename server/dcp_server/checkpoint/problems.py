"""Follows failures: what failed, and whether the same thing passed later."""

import re
from functools import lru_cache
from itertools import dropwhile, islice, takewhile

from dcp_server.checkpoint.digests import Digest
from dcp_server.checkpoint.facts import Facts, Problem
from dcp_server.conversation.model import Call
from dcp_server.evidence.actions import action_of
from dcp_server.evidence.model import Failure, Outcome
from dcp_server.evidence.paths import base_name

_COMPARED = 40  # the most recent failures that a success is checked against
_DETAILS = 6
_QUIET = ("-q", "-v", "-vv", "-x", "-s", "--", "--quiet", "--verbose", "--silent", "-count=1", "run", "npx", "exec")
# These are tried again with other flags: a push that lacked an upstream, a commit that a hook refused.
_GIT_RETRIED = {"git push", "git pull", "git fetch", "git commit"}
_GIT_LOOKS = {"git status", "git log", "git diff", "git add"}
_FILTERS = ("-k", "-t", "-run", "--filter", "--grep", "-p")
_BAD_USAGE = re.compile(r"(?:unknown|unexpected|unrecognized|invalid) (?:flag|option|argument)", re.IGNORECASE)
_ASKS_FOR_HELP = (" --help", " -h", " --version")
_NOT_FOUND = ("command not found", "no such file or directory")


def is_check(command: str) -> bool:
    return any(part.is_check for part in action_of(Call("", "bash", {"command": command})).commands)


def note_failure(facts: Facts, ran: Digest, outcome: Outcome, result_at: int | None) -> None:
    distinct: dict[object, Failure] = {}
    for failure in outcome.failures[: 2 * _DETAILS]:
        distinct.setdefault((failure.test, failure.message), failure)
    details = list(map(_in_words, distinct.values())) or outcome.body.rstrip().rsplit("\n", 1)[-1:]
    facts.problems.pop(ran.subject, None)
    facts.problems[ran.subject] = Problem(
        ran.subject,
        facts.calls,
        is_check=any(command.is_check for command in ran.commands),
        exit_code=outcome.exit_code,
        details=tuple(filter(None, [outcome.tally, *details[:_DETAILS]])),
        result_at=result_at,
    )
    note_relapse(facts, ran)


def note_relapse(facts: Facts, ran: Digest) -> None:
    """What fails now no longer counts as having passed."""
    for command in ran.subject.split(" && "):
        facts.runs.pop(command, None)
    if ran.subject in facts.problems:
        facts.problems[ran.subject].passed_later = False


def note_success(facts: Facts, ran: Digest) -> None:
    if ran.is_doubtful:
        return
    if ran.subject in facts.problems:
        facts.problems[ran.subject].passed_later = True
    if not ran.commands or not facts.problems:
        return
    checks = [command.text for command in ran.commands if command.is_check]
    git = {_git_verb(command.text) for command in ran.commands if command.program == "git"}
    for problem in islice(reversed(facts.problems.values()), _COMPARED):
        if problem.passed_later:
            continue
        if problem.is_check:
            failed = problem.subject.split(" && ")
            problem.passed_later = all(any(_covers(wide, narrow) for wide in checks) for narrow in failed)
        elif (meant := _meant(problem.subject, problem.details)) and meant in _runs(ran):
            problem.passed_later = True
        elif git:
            verbs = set(map(_git_verb, problem.subject.split(" && "))) - _GIT_LOOKS
            problem.passed_later = bool(verbs) and verbs <= git & _GIT_RETRIED


@lru_cache(maxsize=256)
def _meant(command: str, details: tuple[str, ...]) -> tuple[str, ...]:
    """What a command was meant to run, if it failed before it did anything: on a flag, or on its own path."""
    complaint, program = " ".join(details).lower(), command.partition(" ")[0].lower()
    is_missing = any(f"{program}: {words}" in complaint or f"{words}: {program}" in complaint for words in _NOT_FOUND)
    return _without_flags(command) if " && " not in command and (is_missing or _BAD_USAGE.search(complaint)) else ()


def _runs(ran: Digest) -> list[tuple[str, ...]]:
    return [_without_flags(each.text) for each in ran.commands if not each.text.endswith(_ASKS_FOR_HELP)]


def _without_flags(command: str) -> tuple[str, ...]:
    """The program and its first run of operands."""
    program, *arguments = command[:1000].split(" ")
    operands = dropwhile(lambda word: word.startswith("-"), arguments)
    return (base_name(program), *takewhile(lambda word: not word.startswith("-"), operands))


def _git_verb(command: str) -> str:
    return " ".join(command.split(" ", 2)[:2])


def _in_words(failure: Failure) -> str:
    place = [part for part in (failure.location, failure.test) if part and part not in failure.message]
    return f"{' '.join(place)}: {failure.message}" if place and failure.message else failure.message or " ".join(place)


def _covers(passed: str, failed: str) -> bool:
    """Whether `passed` is the same check over as much or more: `pytest tests` covers `pytest tests/a.py -k b`."""
    wide, narrow = _operands(passed), _operands(failed)
    if not wide or len(wide) > len(narrow):
        return False
    if len(wide) < len(narrow) and not _selects(narrow[len(wide)]):
        return False
    return all(_contains(outer, inner) for outer, inner in zip(wide, narrow, strict=False))


def _operands(command: str) -> list[str]:
    words = (word.strip("'\"").removeprefix("./") for word in command[:1000].replace("\\", "/").split())
    return [word for word in words if word not in _QUIET and not word.startswith(("--tb", "--reporter", "--color"))]


def _selects(word: str) -> bool:
    return word in _FILTERS or (not word.startswith("-") and ("/" in word or "." in word or word.startswith("test")))


def _contains(outer: str, inner: str) -> bool:
    folder = outer.removesuffix("...").rstrip("/")
    return (
        inner == outer or (outer in ("...", ".") and _selects(inner)) or inner.startswith((f"{folder}/", f"{folder}::"))
    )
