# SPDX-License-Identifier: GPL-2.0-only
"""What one file does with a work item or a workqueue that decides how another is converted."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from .api import CALLS, CREATORS, NEEDS_CPU, QUEUES_WORK, Kind
from .declarations import Declaration
from .expressions import FOREIGN, UNKNOWN, Meaning, Reader, kind_of
from .source import WORD, Source


@dataclass
class Call:
    """A call of the old API. Its arguments are known by the letters of api.CALLS."""

    reader: Reader
    at: int
    arguments: dict[str, range]

    @property
    def name(self) -> str:
        return self.reader.item[self.at]

    def meaning(self, role: str) -> Meaning:
        return self.reader.meaning(self.arguments[role]) if role in self.arguments else UNKNOWN

    def text(self, role: str) -> str:
        return self.reader.item.text(self.arguments.get(role, range(0)))


def calls(reader: Reader) -> Iterator[Call]:
    item = reader.item
    for at, word in enumerate(item.words):
        if word in CALLS and item[at + 1] == "(" and item[at - 1] not in (".", "->"):
            yield Call(reader, at, dict(zip(CALLS[word], item.arguments(at + 1))))


def needs_cpu(reader: Reader, function: Declaration, seen: set[str]) -> bool:
    """Whether a function, or one in the same file that it calls, uses its CPU's data."""
    code = function.item.code
    callees = set(WORD.findall(code)) - seen
    seen |= callees
    return bool(NEEDS_CPU.search(code)) or any(
        needs_cpu(reader, callee, seen) for name in callees
        for callee in reader.scope.indexes[0].declarations(name) if callee.body)


class Facts:
    def __init__(self, readers: list[Reader]) -> None:
        self.staying: dict[Meaning | None, str] = {}
        self.created: set[Meaning] = set()
        self.copied_to: set[Meaning] = set()
        self.functions: dict[Meaning, set[Meaning]] = defaultdict(set)
        self.cpu_bound: set[Meaning | None] = set()
        self.cpu_bound_files: set[Source] = set()
        for reader in readers:
            self.read_function(reader)
            self.read_uses(reader)
        self.pinned = {call.meaning("p") for reader in readers for call in calls(reader)
                       if self.needs_its_cpu(call)}

    def read_function(self, reader: Reader) -> None:
        function, item = reader.function, reader.item
        if not function or function.kind != Kind.FUNCTION:
            return
        known_as = reader.scope.lookup(function.name)
        if needs_cpu(reader, function, set()):
            self.cpu_bound.add(known_as)
            self.cpu_bound_files.add(item.source)
        for at in function.body:
            arguments = item.arguments(at + 1) if item[at] in ("container_of", "from_work") else []
            if len(arguments) == 3 and item[function.parameters[0][-1]] in \
                    item.spell(arguments[0]) and reader.meaning(arguments[2]) is FOREIGN:
                self.stay(known_as, "its work item is in a struct that is not being converted")

    def read_uses(self, reader: Reader) -> None:
        item = reader.item
        for call in calls(reader):
            if "f" in call.arguments:
                self.functions[call.meaning("t")].add(call.meaning("f"))
                if call.meaning("t") is FOREIGN and kind_of(call.meaning("f")):
                    self.stay(call.meaning("f"), "its work item is not being converted")
        pools = {*reader.scope.work, *(local.name for local in reader.locals if local.kind)}
        for at, word in enumerate(item.words):
            if word in CREATORS and item[at - 1] == "=":
                self.created.add(reader.meaning(reader.chain(at - 2)))
            elif word == "=" and item[at + 1] not in (*CREATORS, "NULL") and \
                    item[at - 1] in pools:
                self.copied_to.add(reader.meaning(reader.chain(at - 1)))
            elif word in reader.scope.work and item[at + 1] != "(" and \
                    item[at - 1] not in (".", "->"):
                function = reader.name(at)
                if isinstance(function, Declaration) and function.kind == Kind.FUNCTION and \
                        (receiver := reader.foreign_receiver(range(at, at + 1))) is not None:
                    self.stay(function, f"it is given to {item[receiver]}")

    def stay(self, function: Meaning | None, reason: str) -> None:
        if isinstance(function, Declaration) and function.is_function:
            self.staying.setdefault(function, reason)

    def is_created_in_place(self, pool: Meaning) -> bool:
        """Whether a variable only ever holds a pool whose kind its own uses decide."""
        return isinstance(pool, Declaration) and pool in self.created and pool not in self.copied_to

    def needs_its_cpu(self, call: Call) -> bool:
        if not QUEUES_WORK.match(call.name):
            return False
        if call.text("c") not in ("", "WORK_CPU_UNBOUND"):
            return True
        if functions := self.functions.get(call.meaning("t")):
            return not functions.isdisjoint(self.cpu_bound)
        return call.reader.item.source in self.cpu_bound_files
