# SPDX-License-Identifier: GPL-2.0-only
"""The edits to one file that come before Coccinelle's, and the places left for a person.

A name that is to stay gets a prefix, which hides it from the semantic patch. The prefix holds the
number of a remark, so the remark finds its line however the text has moved.
"""

import re
from dataclasses import dataclass

from .source import Item, Source

MARK = re.compile(r"wqkeep(\d+)_")


@dataclass(frozen=True)
class Remark:
    text: str
    is_note: bool = False


class Plan:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.edits: dict[tuple[int, int, str], None] = {}
        self.marks: dict[int, int] = {}
        self.remarks: list[Remark | None] = [None]

    def replace(self, item: Item, span: range, text: str) -> None:
        self.edits[item.offsets[span[0]], item.end_of(span[-1]), text] = None

    def rename(self, item: Item, at: int, text: str) -> None:
        self.replace(item, range(at, at + 1), text)

    def insert(self, offset: int, text: str) -> None:
        self.edits[offset, offset, text] = None

    def remove(self, start: int, end: int) -> None:
        self.edits[start, end, ""] = None

    def keep(self, item: Item, at: int) -> None:
        self.marks.setdefault(item.offsets[at], 0)

    def number(self, remark: Remark) -> int:
        self.remarks.append(remark)
        return len(self.remarks) - 1

    def leave(self, item: Item, at: int, reason: str) -> None:
        if not self.marks.get(item.offsets[at]):
            self.marks[item.offsets[at]] = self.number(Remark(reason))

    def marked(self, text: str, remark: Remark) -> str:
        return f"wqkeep{self.number(remark)}_{text}"

    def edited(self, start: int, end: int) -> str:
        """A part of the file, edited and marked. An edit swallows those inside it."""
        marks = [(offset, offset, f"wqkeep{number}_") for offset, number in self.marks.items()]
        parts, done = [], start
        for first, last, text in sorted((*self.edits, *marks), key=lambda e: (e[0], e[1] > e[0])):
            if done <= first < end and last <= end:
                parts += [self.source.text[done:first], text]
                done = last
        return "".join(parts) + self.source.text[done:end]

    def unmark(self, text: str) -> tuple[str, list[tuple[int, Remark]]]:
        """The text without marks, and its remarks by line."""
        found = {(text.count("\n", 0, mark.start()) + 1, remark): None
                 for mark in MARK.finditer(text) if (remark := self.remarks[int(mark[1])])}
        return MARK.sub("", text), list(found)
