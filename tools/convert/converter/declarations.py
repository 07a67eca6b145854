# SPDX-License-Identifier: GPL-2.0-only
"""Read C declarations, as far as needed to tell what a name is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from .api import DECLARERS, FUNCTION_TYPES, TAGS, Kind
from .source import Item, is_name

KEYWORDS = {"return", "goto", "else", "case", "do", "if", "while", "for", "switch", "sizeof"}
DECORATION = re.compile(
    r"const|volatile|static|extern|typedef|inline|noinline\w*|____cacheline\w*|__(read_mostly|rcu"
    r"|percpu|iomem|(maybe_|always_)?(un)?used|always_inline|packed|aligned|attribute__|cold|ref"
    r"|ro_after_init|init(data)?|exit|private|free|counted_by|(pt_)?guarded_by|must_\w+|printf"
    r"|releases|acquires|cacheline\w*|randomize_layout|weak|sched)")


@dataclass(eq=False)
class Declaration:
    """Levels of pointers and arrays are not told apart, and a function has its result's type."""

    item: Item
    at: int
    type: str
    start: int = -1
    type_at: int = -1
    members_at: int = -1
    parameters_at: int = -1

    @property
    def name(self) -> str:
        return self.item[self.at]

    def says(self, word: str) -> bool:
        return word in self.item.words[self.start:self.at]

    @property
    def is_function(self) -> bool:
        return self.parameters_at == self.at + 1

    @property
    def body(self) -> range:
        """From a function's opening brace to its closing one; empty for anything else."""
        if not self.is_function:
            return range(0)
        at = self.item.find(self.parameters_at, "{", ";", ",")
        return range(at, self.item.partner(at) + 1) if self.item[at] == "{" else range(0)

    @property
    def parameters(self) -> list[range]:
        return self.item.arguments(self.parameters_at) if self.parameters_at >= 0 else []

    @property
    def kind(self) -> Kind | None:
        if self.type in FUNCTION_TYPES:
            return Kind.FUNCTION
        if self.type in ("void", "int") and self.item[self.type_at + 1] != "*" and \
                len(self.parameters) == 1:
            words = self.item.spell(self.parameters[0])
            if len(words) > 2 and words[0] == "struct" and TAGS.get(words[1]) == Kind.TASK and \
                    words.count("*") == 1 and (self.type == "void" or words[1] == "wqpool_task"):
                return Kind.FUNCTION
        return TAGS.get(self.type[7:]) if self.type.startswith("struct ") else None


def skip_decorations(item: Item, at: int) -> int:
    while DECORATION.fullmatch(item[at]):
        takes_arguments = item[at][0] == "_" and item[at + 1] == "(" and item[at + 2] != "*"
        at = item.after(at + 1) if takes_arguments else at + 1
    return at


def read_type(item: Item, start: int) -> Declaration | None:
    """The type that starts here, as a declaration whose `at` is the token after it."""
    at = skip_decorations(item, start)
    if not is_name(item[at]) or item[at] in KEYWORDS:
        return None
    # Of several words, as in "unsigned long x" or "SOME_ATTRIBUTE void f", the last is the type.
    while item[at] not in ("struct", "union", "enum"):
        second = skip_decorations(item, at + 1)
        third = skip_decorations(item, second + 1)
        if not is_name(item[second]) or not (is_name(item[third]) or item[third] in ("*", "{") or
                                             item.words[third:third + 2] == ["(", "*"]):
            return Declaration(item, at + 1, item[at], start, at)
        at = second
    found = Declaration(item, skip_decorations(item, at + 1), "struct ", start, at)
    if is_name(item[found.at]):
        found.type += item[found.at]
        found.at += 1
    if item[found.at] == "{":
        found.members_at, found.at = found.at, item.after(found.at)
    return found


@cache
def declared_at(item: Item, start: int, parameter: bool = False) -> tuple[Declaration, ...]:
    """What the statement or parameter that starts here declares."""
    base = read_type(item, start)
    if not base:
        return ()
    at = base.at
    if base.type in DECLARERS and item[at] == "(":
        return (Declaration(item, at + 1, DECLARERS[base.type], start),)
    found = []
    while True:
        while item[at := skip_decorations(item, at)] == "*":
            at += 1
        parameters_at = at + 1
        if item[at] == "(" and item[at + 1] == "*" and item[item.after(at)] == "(":
            parameters_at = item.after(at)
            at = skip_decorations(item, at + 2)
        elif not is_name(item[at]):
            break
        found.append(Declaration(item, at, base.type, start, base.type_at, base.members_at,
                                 parameters_at if item[parameters_at] == "(" else -1))
        at = item.find(parameters_at, ",", ";")
        if parameter or item[at] != ",":
            break
        at += 1
    return tuple(found)


def declared_by(item: Item) -> tuple[Declaration, ...]:
    """What a top-level item declares."""
    at = 0
    # A macro that is called without a semicolon ends up in front of the next item.
    while is_name(item[at]) and item[at + 1] == "(" and is_name(item[item.after(at + 1)]):
        at = item.after(at + 1)
    return declared_at(item, at)


@cache
def members(item: Item, brace: int) -> dict[str, Declaration]:
    found: dict[str, Declaration] = {}
    at = brace + 1
    while at < item.partner(brace):
        declared, base = declared_at(item, at), read_type(item, at)
        if not declared and base and base.members_at >= 0:
            found |= members(item, base.members_at)
        found |= {member.name: member for member in declared}
        at = item.find(at, ";") + 1
    return found


def scan(item: Item) -> Iterator[Declaration]:
    yield from declared_by(item)
    for at, word in enumerate(item.words):
        if word in (";", "{", "}") or word == "(" and item[at - 1] == "for":
            yield from declared_at(item, at + 1)
        elif word in ("(", ",") and item[item.parent(at + 1)] == "(":
            yield from (found for found in declared_at(item, at + 1, True)
                        if found.type.startswith("struct ") or
                        item[item.after(item.parent(at + 1))] in ("{", ";") and
                        item[item.parent(at + 1) - 1] not in KEYWORDS)


@cache
def declared_within(item: Item) -> list[Declaration]:
    """All that an item declares, with parameters, variables and members, in order."""
    return list(scan(item))
