# SPDX-License-Identifier: GPL-2.0-only
"""Include <linux/wqpool.h> in a file that has come to need it."""

import re

from .source import DIRECTIVE, mask

HEADER = "#include <linux/wqpool.h>\n"
OLD_HEADER = re.compile(r"#\s*include <linux/workqueue(_types)?\.h>\n")
STILL_OLD = re.compile(r"\b(work_on_cpu|WQ_[A-Z]|schedule_on_each_cpu)")


def opening_lines(text: str) -> list[range]:
    """The unconditional directives that come before any code."""
    code = mask(text)
    found, depth, done = [], 0, 0
    guarded = re.match(r"\s*#\s*if[^\n]*?(\w+)\)?[^\n]*\s*#\s*define\s+\1\b", code)
    for match in DIRECTIVE.finditer(code):
        if code[done:match.start()].strip():
            break
        done = match.end()
        depth += match[1].startswith("if") - (match[1] == "endif")
        if depth == bool(guarded):
            found.append(range(match.start(), done + 1))
    return found


def add_include(text: str, finished: bool) -> str:
    code = mask(text)
    if "linux/wqpool.h" in code or not re.search("wqpool|WQPOOL", code):
        return text
    lines = [(line, text[line.start:line.stop]) for line in opening_lines(text)]
    includes = [(line, words) for line, words in lines if re.match(r"#\s*include", words)]
    for line, words in includes:
        if OLD_HEADER.fullmatch(words):
            unused = finished and not STILL_OLD.search(code)
            return text[:line.start if unused else line.stop] + HEADER + text[line.stop:]
    ours = [(line, words) for line, words in includes if "<linux/" in words]
    if before := [line for line, words in ours if words < HEADER]:
        return text[:before[-1].stop] + HEADER + text[before[-1].stop:]
    if includes:
        at = (ours or includes)[0][0].start
        return text[:at] + HEADER + text[at:]
    # After the guard, or else after the comments at the top.
    top = re.match(r"(\s*(/\*.*?\*/|//[^\n]*))*\n?", text, re.S)
    at = lines[1][0].stop if len(lines) > 1 and "if" in lines[0][1][:4] else top.end() if top else 0
    return text[:at] + "\n" + HEADER + text[at:]
