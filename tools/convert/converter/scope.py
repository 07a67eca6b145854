# SPDX-License-Identifier: GPL-2.0-only
"""What a file can see of the files that are being converted. All else is foreign to it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property

from .api import DECLARERS, FUNCTION_TYPES, TAGS
from .declarations import Declaration, declared_by, declared_within, read_type
from .source import WORD, Item, Source

INCLUDE = re.compile(r'#[ \t]*include[ \t]*["<]([^">\n]+)')
WORK_TYPE = re.compile(rf"struct\s+(?:{'|'.join(TAGS)})\b|work_func_t")
RECORD = re.compile(r"(?:struct|union)\s+(?:__\w+\s+)?(\w+)\s*\{")


def declares_work(code: str) -> bool:
    return bool(WORK_TYPE.search(code)) or any(name in code for name in DECLARERS)


class Index:
    """The names that one file declares. Items are parsed only when a name is asked for."""

    def __init__(self, source: Source) -> None:
        self.source = source

    @cached_property
    def records(self) -> dict[str, Item]:
        return {tag: item for item in self.source.items for tag in RECORD.findall(item.code)}

    @cached_property
    def candidates(self) -> dict[str, list[Item]]:
        found = defaultdict(list)
        for item in self.source.items:
            outside_braces = item.code.partition("{")[0] + " " + item.code.rpartition("}")[2]
            for word in set(WORD.findall(outside_braces)):
                found[word].append(item)
        return found

    def declarations(self, name: str) -> Iterator[Declaration]:
        return (found for item in self.candidates.get(name, ()) for found in declared_by(item)
                if found.name == name)

    @cached_property
    def work(self) -> dict[str, Declaration]:
        """Members and file-scope names that have to do with work items."""
        if not declares_work(self.source.text):
            return {}
        return {found.name: found for item in self.source.items if declares_work(item.code)
                for top in [declared_by(item)]
                for found in (top if top and top[0].is_function else declared_within(item))
                if found.kind or found.is_function and
                not {*TAGS, *FUNCTION_TYPES}.isdisjoint(item.spell(
                    range(found.at, item.after(found.parameters_at))))}


class Scope:
    def __init__(self, indexes: list[Index]) -> None:
        self.indexes = indexes
        self.work = {name: found for index in reversed(indexes)
                     for name, found in index.work.items()}

    def declarations(self, name: str) -> Iterator[Declaration]:
        return (found for index in self.indexes for found in index.declarations(name))

    @cache
    def lookup(self, name: str) -> Declaration | None:
        """A header's declaration comes first, so that every file gets the same one."""
        found = sorted(self.declarations(name), key=lambda one: one.item.source.path.suffix != ".h")
        return found[0] if found else None

    @cache
    def macro(self, name: str) -> Item | None:
        return next((index.source.macros[name][0] for index in self.indexes
                     if name in index.source.macros), None)

    @cache
    def record(self, tag: str) -> Declaration | None:
        for index in self.indexes:
            if item := index.records.get(tag):
                for at, word in enumerate(item.words):
                    if word in ("struct", "union") and (found := read_type(item, at)) and \
                            found.type == f"struct {tag}" and found.members_at >= 0:
                        return found
        return None


class Tree:
    """The files that are being converted, and which of them include which."""

    def __init__(self, sources: list[Source]) -> None:
        self.indexes = {source: Index(source) for source in sources}
        self.paths = {source: os.path.abspath(source.path) for source in sources}
        self.by_name = defaultdict(list)
        for source in sources:
            self.by_name[source.path.name].append(source)
        self.includes = {source: [header for name in INCLUDE.findall(source.text)
                                  if (header := self.find(os.path.dirname(path), name))]
                         for source, path in self.paths.items()}
        self.includer = {header: source for source in reversed(sources)
                         for header in self.includes[source]}

    @cache
    def find(self, directory: str, name: str) -> Source | None:
        """The -I options are unknown, so take the nearest file that has the name."""
        beside = os.path.normpath(os.path.join(directory, name))
        tail = "/" + os.path.normpath(name).replace("../", "")
        paths = {path: source for source in self.by_name.get(os.path.basename(name), ())
                 if (path := self.paths[source]).endswith(tail)}
        if not paths or beside in paths:
            return paths.get(beside)
        return paths[max(paths, key=lambda path: len(os.path.commonpath([path, directory])))]

    def scope(self, source: Source) -> Scope:
        seen = {source: None}
        # A header may rely on what its includer has included before it.
        roots = [source]
        while roots[-1] in self.includer and self.includer[roots[-1]] not in roots:
            roots.append(self.includer[roots[-1]])
        for root in roots:
            seen[root] = None
            queue = [root]
            for includer in queue:
                fresh = [header for header in self.includes[includer] if header not in seen]
                seen |= dict.fromkeys(fresh)
                queue += fresh
        return Scope([self.indexes[visible] for visible in seen])
