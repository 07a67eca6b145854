# SPDX-License-Identifier: GPL-2.0-only
"""Coccinelle skips a function that it cannot parse. Give it each use from there by itself."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from .api import CALLS, DEFAULT_QUEUES, OLD_TAGS, THREAD_SETTERS
from .source import mask
from .spatch import patch

USE = re.compile(rf"\b(?:(struct\s+(?:{'|'.join(OLD_TAGS)})\b)|(?:{'|'.join(DEFAULT_QUEUES)})\b|"
                 rf"(?!\w*(?i:wqpool))(?:{'|'.join([*CALLS, *THREAD_SETTERS])})\()")
BEFORE_STATEMENT = re.compile(r"([;{}]|\belse|\)\n)\s*\Z")
# What goes before and after a fragment to make it C.
TYPE = ("", " *name;")
STATEMENT = ("void f(void) {\n", ";\n}")
VALUE = ("int f(void) { return\n", ";\n}")


@dataclass
class Fragment:
    start: int
    end: int
    frame: tuple[str, str]


def call_end(code: str, at: int) -> int:
    depth = 1
    while depth and at < len(code):
        depth += (code[at] == "(") - (code[at] == ")")
        at += 1
    return at


def fragments(part: str) -> Iterator[Fragment]:
    code, end = mask(part), 0
    while use := USE.search(code, end):
        end = call_end(code, use.end()) if use[0].endswith("(") else use.end()
        alone = code[end:].startswith(";") and BEFORE_STATEMENT.search(code, 0, use.start())
        yield Fragment(use.start(), end, TYPE if use[1] else STATEMENT if alone else VALUE)


def patch_fragments(parts: list[str]) -> list[str]:
    found = [(number, one) for number, part in enumerate(parts) for one in fragments(part)]
    framed = [[parts[number][one.start:one.end].join(one.frame)] for number, one in found]
    parts = parts.copy()
    for (number, one), [old], patched in reversed(list(zip(found, framed, patch(framed)))):
        (before, after), [new] = one.frame, patched or [old]
        # The fragment may be in a macro, which a new line would end.
        if new.startswith(before) and new.endswith(after) and new.count("\n") == old.count("\n"):
            part = parts[number]
            parts[number] = part[:one.start] + new[len(before):-len(after)] + part[one.end:]
    return parts
