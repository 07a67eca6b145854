# SPDX-License-Identifier: GPL-2.0-only
"""The parts of a file that Coccinelle gets to see.

These are a small share of a driver, and what it cannot parse elsewhere then does no harm.
"""

from collections.abc import Iterator

from .api import OLD_NAMES, REASONS, THREAD_SETTERS
from .expressions import Reader
from .layout import keep_column, realign
from .plan import Plan, Remark
from .source import WORD, mask

UNPARSED = "Coccinelle could not parse the code around it"


def spans(reader: Reader) -> Iterator[tuple[int, int]]:
    item = reader.item
    old = [at for at, word in enumerate(item.words) if word in OLD_NAMES or
           word in THREAD_SETTERS]
    if not old:
        return
    if item.macro:
        yield item.source.text.index("#", item.start), item.end_of(len(item.words) - 1)
    elif reader.function:
        yield item.offsets[reader.function.start], item.end
    else:
        # Of a struct, each member by itself.
        for at in old:
            first = at
            while first and item[first - 1] not in (";", "{", "}"):
                first -= 1
            last = item.find(first, ";")
            yield (item.offsets[first], item.end_of(last)) if item[last] == ";" and \
                item[item.parent(first) - 1] != "(" else (item.start, item.end)


class Excerpt:
    def __init__(self, plan: Plan, readers: list[Reader]) -> None:
        self.plan = plan
        self.spans: list[tuple[int, int]] = []
        for start, end in sorted(span for reader in readers for span in spans(reader)):
            if self.spans and start < self.spans[-1][1]:
                end = max(end, self.spans[-1][1])
                start = self.spans.pop()[0]
            self.spans.append((start, end))
        self.parts = [plan.edited(*span) for span in self.spans]

    @property
    def needs_patch(self) -> bool:
        return any("wqpool_thread" in part or not OLD_NAMES.isdisjoint(WORD.findall(part))
                   for part in self.parts)

    def mark_leftovers(self, part: str) -> str:
        for word in reversed(list(WORD.finditer(mask(part)))):
            if word[0] in OLD_NAMES:
                remark = Remark(f"{word[0]}: {REASONS.get(word[0], UNPARSED)}")
                part = part[:word.start()] + self.plan.marked(part[word.start():], remark)
        return part.replace("wqpool_thread", self.plan.marked("task", Remark(UNPARSED)))

    def whole_file(self) -> str:
        """Put the parts back among the rest."""
        old, text, done = self.plan.source.text, "", 0
        for (start, end), part in zip(self.spans, self.parts):
            indent = old[old.rfind("\n", 0, start) + 1:start]
            part = keep_column(old[start:end], self.mark_leftovers(part), indent)
            text += self.plan.edited(done, start) + realign(part)
            done = end
        return text + self.plan.edited(done, len(old))
