"""Text that hurts regular expressions, and every place in a conversation where text can stand."""

import base64
import json
import random

from support.conversations import assistant, checkpoint, injected, notice, parallel, step, system, user

# Each is repeated up to the size asked for. `§` becomes a running number, so that no two repeats are alike.
_UNITS = {
    "letters": "a", "capitals": "A", "digits": "1", "spaces": " ", "tabs": "\t", "blank lines": "\n",
    "padded lines": " \n", "returns": "\r", "slashes": "/", "backslashes": "\\", "dots": ".", "dashes": "-",
    "underscores": "_", "equals": "=", "colons": ":", "stars": "*", "hashes": "#", "backticks": "`", "quotes": '"',
    "apostrophes": "'", "parentheses": "(", "closers": ")", "brackets": "[", "braces": "{", "angles": "<",
    "pipes": "|", "commas": ",", "NULs": "\0", "surrogates": "\ud800", "escapes": "\x1b[", "colours": "\x1b[31m",
    "Chinese": "不要修改这个文件", "Japanese": "必ずテストを実行して", "open Chinese quotes": "“「（", "emoji": "👩‍💻",
    "words": "word ", "camel case": "aB", "snake case": "a_", "kebab case": "a-", "dotted": "a.", "version": "1.",
    "path": "a/", "Windows path": "C:\\a", "parents": "../", "positions": "a.py:1:", "addresses": "a@",
    "minified": "function f§(a){return a.b(c,d)||{e:[1]}};", "open tags": "<a ", "open reminders": "<system-reminder>",
    "reminders": "<system-reminder>§</system-reminder>\n", "open summaries": "<summary>", "open fences": "```a\n",
    "open strings": '"a\\', "open links": "[a](", "open comments": "/* ", "substitutions": "$(", "templates": "`${",
    "heredocs": "cat <<E§\n", "here-strings": "@'\n", "pipeline": "cat a§.py | ", "commands": "cd a && ",
    "wrappers": "sudo ", "shells": "bash -c ", "flags": "-a ", "assignments": "a§=b ", "code calls": "tools.bash(",
    "passwords": "password=", "secrets": "API_KEY=x§Y7zzQ81k ", "open keys": "-----BEGIN PRIVATE KEY-----\n",
    "rules": "Never touch a§.py. ", "negations": "do not ", "rule lines": "- Always run check§ first.\n",
    "todos": "- [ ] task §\n", "headings": "## Part §\n", "files": "src/d§/f§.py\n", "names": "name_§ ",
    "hits": "src/f§.py:§:def f§():\n", "numbered lines": "§\tdef f§():\n", "errors": "Error: ",
    "error lines": "a.c:§:1: error: bad x§\n", "failed tests": "FAILED t.py::test_§ - assert 0\n",
    "tracebacks": "Traceback (most recent call last):\n", "frames": "    at f (a.js:§:1)\n", "short lines": "a\n",
    "diffs": "diff --git a/§ b/§\n@@ -1 +1 @@\n+a\n", "patches": "*** Update File: §.py\n",
    "exit codes": "\n[exit code: 1]", "JSON lines": '{"id": §}\n', "nested JSON": '{"a":',
    "URLs": "http://a", "tallies": "1 passed, ", "refs": "dcp:aaaaaaaaaaaaaa ",
}  # fmt: skip
KINDS = (*_UNITS, "base64")


def hostile(kind, size):
    """`size` characters. The last is unlike the rest, since a pattern backtracks only when it fails."""
    if kind == "base64":
        return base64.b64encode(random.Random(8).randbytes(size)).decode()[:size]
    unit = _UNITS[kind]
    return "".join(unit.replace("§", str(at)) for at in range(size // len(unit) + 1))[: size - 1] + "¤"


def _ours(heading, item):
    return checkpoint(f"## {heading}\n- {item}\n## Critical Context\n- dcp-server condensed 3 tool calls")


def _run(command, output="ok", is_error=False):
    return step("bash", {"command": command}, output, is_error)


def _read(output, path="/app/a.py"):
    return step("read", {"file_path": path}, output)


def _todo(text):
    return {"todos": [{"content": text, "status": "pending"}]}


# From the text to the turn that holds it.
POSITIONS = {
    "system": system,
    "user": user,
    "user's rule": lambda text: user(f"Never change {text}"),
    "assistant": assistant,
    "assistant's finding": lambda text: assistant(f"The root cause is {text}", reasoning=text),
    "reminder": injected,
    "notice": notice,
    "foreign checkpoint": checkpoint,
    "foreign item": lambda text: checkpoint(f"## Files\n- {text}"),
    "our request": lambda text: _ours("Primary Request and Intent", f'[replied] "{text}"'),
    "our concept": lambda text: _ours("Key Technical Concepts", f"Output of: `{text}"),
    "our file": lambda text: _ours("Files and Code", f"src/: {text}"),
    "our file's names": lambda text: _ours("Files and Code", f"src/: a.py (edited: {text})"),
    "our error": lambda text: _ours("Errors and Fixes", f"[open] `make` exit 1: {text}"),
    "our job": lambda text: _ours("Pending Jobs", f"[pending] {text}"),
    "our rule": lambda text: _ours("Critical Context", f'User\'s rule: "{text}"'),
    "tool name": lambda text: step(text, {}, "ok"),
    "call id": lambda text: step("bash", {"command": "ls"}, "ok", id=text),
    "unparsed arguments": lambda text: step("bash", text, "ok"),
    "argument": lambda text: step("mcp__db__query", {text: text}, "ok"),
    "path read": lambda text: _read("pass", text),
    "path edited": lambda text: step("edit", {"path": text, "old_string": "a", "new_string": "b"}, "ok"),
    "working folder": lambda text: step("bash", {"command": "cat a.py", "workdir": text}, "ok"),
    "command": _run,
    "failed command": lambda text: _run(f"pytest {text}", "error: no\n[exit code: 1]", True),
    "operand": lambda text: _run(f"sed -n {text}"),
    "commit": lambda text: _run(f"git commit -m {text}"),
    "inline script": lambda text: _run(f"python - <<'EOF'\nprint(open({text}\nEOF"),
    "PowerShell": lambda text: step("pwsh", {"command": f"Get-Content {text}"}, "ok"),
    "code": lambda text: step("exec", {"input": f"await tools.bash({text}"}, "ok"),
    "content": lambda text: step("write", {"file_path": "/app/b.ts", "content": text}, "ok"),
    "edit": lambda text: step("edit", {"path": "/app/a.py", "old_string": text, "new_string": f"x{text}"}, "no", True),
    "patch": lambda text: step("apply_patch", {"input": f"*** Begin Patch\n{text}"}, "ok"),
    "pattern": lambda text: step("grep", {"pattern": text}, "a.py:1:x"),
    "URL": lambda text: step("web_fetch", {"url": f"https://example.com/{text}"}, "ok"),
    "todo": lambda text: step("todo_write", _todo(text), "ok"),
    "plan": lambda text: step("ExitPlanMode", {"plan": text}, "User has approved your plan."),
    "password": lambda text: _run("cat .env", f"password=a,{text}\n密码：a;{text}"),
    "status line": lambda text: _run("./run", f"ok\n[status: {text}"),
    "output": lambda text: _run("./run", text),
    "failure": lambda text: _run("pytest", f"{text}\n[exit code: 1]", True),
    "error message": lambda text: _run("make", f"error: {text}\n[exit code: 2]", True),
    "git's output": lambda text: _run("git commit -am x && git push && git diff", text),
    "PowerShell's output": lambda text: step("pwsh", {"command": "./build.ps1"}, text, True),
    "code's output": lambda text: step("exec", {"input": "await tools.bash({command: 'make'})"}, text),
    "source": _read,
    "numbered source": lambda text: _read(f"1\tfunction {text}", "/app/c.ts"),
    "document": lambda text: _read(text, "/app/README.md"),
    "hits": lambda text: step("grep", {"pattern": "a"}, text),
    "one hit": lambda text: _run("rg -n a", f"a.go:1:{text}"),
    "listing": lambda text: step("glob", {"pattern": "*"}, text),
    "page": lambda text: step("web_fetch", {"url": "https://example.com"}, text),
    "JSON": lambda text: step("mcp__db__rows", {}, json.dumps([{"id": 1, "body": text}])),
    "subagent's report": lambda text: step("subagent", {"description": "Look"}, text),
    "job's output": lambda text: step("job_output", {"job_id": "1"}, text),
    "task list": lambda text: step("TaskList", {}, text),
    "answer": lambda text: step("question", {"question": "Q"}, f'User has answered your questions: "Q"="{text}'),
    "rejection": lambda text: step("bash", {}, f"The user chose to keep planning; their feedback: {text}", True),
}

# From a number to one of very many small turns.
CROWDS = {
    "messages": lambda at: (user, assistant)[at % 2](f"Note {at}."),
    "equal messages": lambda at: user("Go on."),
    "rules": lambda at: user(f"Never touch module_{at}."),
    "findings": lambda at: assistant(f"The root cause is bug_{at}."),
    "checkpoints": lambda at: _ours("Files and Code", f"src/: f{at}.py (edited)"),
    "todo lists": lambda at: step("todo_write", _todo(f"Task {at}"), "ok"),
    "tasks": lambda at: step("TaskCreate", {"subject": f"Task {at}"}, f"Task #{at} created successfully"),
    "files": lambda at: _read(f"1\tdef f{at}(): pass", f"/app/d{at}/f{at}.py"),
    "namesakes": lambda at: _read("pass", f"d{at}/index.py"),
    "pages of a file": lambda at: step(
        "read", {"path": "a.py", "offset": at + 1, "limit": 1}, f"{at + 1}\t{'x ' * 200}"
    ),
    "edits": lambda at: step("edit", {"path": f"f{at % 50}.py", "old_string": "a", "new_string": f"b_{at}"}, "ok"),
    "deletions": lambda at: _run(f"touch d{at}/a.py; rm -r d{at - 1}"),
    "failures": lambda at: _run(f"pytest t{at}.py", f"FAILED t{at}.py::test_{at}\n[exit code: 1]", True),
    "failures and passes": lambda at: _run(f"pytest t{at}.py", f"1 {('passed', 'failed')[at % 2]} in 1s", at % 2 == 1),
    "equal calls": lambda at: _run("git status", "clean"),
    "equal ids": lambda at: step("bash", {"command": f"echo {at}"}, "ok", id="same"),
    "unanswered calls": lambda at: _run(f"echo {at}", None),
    "commits": lambda at: _run(f"git commit -m {at}", f"[main {at:07x}] Change {at}"),
    "jobs": lambda at: _run(f"serve {at}", f"started background job bash-{at}"),
    "all in turn": lambda at: [*CROWDS.values()][at % (len(CROWDS) - 1)](at),
}

# From a count to one turn that holds so many things.
HEAPS = {
    "todos": lambda count: step("todo_write", {"todos": [_todo(f"Do {at}")["todos"][0] for at in range(count)]}, "ok"),
    "edits": lambda count: step("edit", {"path": "a", "edits": [{"oldText": f"a_{at}"} for at in range(count)]}, "ok"),
    "arguments": lambda count: step("mcp__db__insert", {f"key_{at}": at for at in range(count)}, "ok"),
    "operands": lambda count: _run("rm -r " + " ".join(f"d{at} d{at}/a.py" for at in range(count))),
    "questions": lambda count: step(
        "question",
        {"questions": [{"id": at, "question": f"Why {at}?"} for at in range(count)]},
        json.dumps({"answers": [{"id": at, "custom": f"Never use tool_{at}."} for at in range(count)]}),
    ),
    "listed rules": lambda count: user("".join(f"Rules:\n- Never:\n  - use tool_{at}\n" for at in range(count))),
    "rows": lambda count: step("mcp__db__rows", {}, json.dumps([{f"key_{at}": at} for at in range(count)])),
    "calls": lambda count: parallel(*(_run(f"make {at}", f"built {at}\n" * 100) for at in range(count // 10))),
}
