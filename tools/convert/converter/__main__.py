# SPDX-License-Identifier: GPL-2.0-only
"""Convert the files that standard input names, each ended by a NUL. See ../run."""

import os
import shutil
import sys
import tempfile
import traceback
from pathlib import Path

from .api import NEW_TAGS, OLD_NAMES
from .excerpt import Excerpt
from .expressions import Reader
from .facts import Facts
from .fragments import patch_fragments
from .functions import convert_functions, hold_back
from .include import add_include
from .plan import MARK, Plan
from .pools import convert_pools
from .scope import Tree
from .source import WORD, Source
from .spatch import patch
from .uses import check_uses, hold_back_unbalanced

DONE, LEFT, ERROR = range(3)


def complain(path: Path, problem: object) -> int:
    print(f"{path}: not converted: {problem}", file=sys.stderr)
    return ERROR


def readers_of(source: Source, tree: Tree) -> list[Reader]:
    """A reader for each item that may have to do with work items."""
    if source.is_inert:
        return []
    scope = tree.scope(source)
    names = {*OLD_NAMES, *NEW_TAGS, *scope.work}
    if names.isdisjoint(WORD.findall(source.text)):
        return []
    items = source.items + [macro for macros in source.macros.values() for macro in macros]
    return [Reader(item, scope) for item in items if not names.isdisjoint(WORD.findall(item.code))]


def prepare(source: Source, readers: list[Reader], facts: Facts) -> Excerpt:
    if MARK.search(source.text):
        raise ValueError(f"names like {MARK.pattern} are the converter's own")
    plan = Plan(source)
    for reader in readers:
        if hold_back_unbalanced(reader, plan):
            continue
        hold_back(reader, facts, plan)
        convert_functions(reader, plan)
        convert_pools(reader, facts, plan)
        check_uses(reader, facts, plan)
    return Excerpt(plan, readers)


def write(source: Source, text: str) -> None:
    """Replace the file in one step, so that an interruption cannot leave half of it."""
    path = source.path.resolve()
    descriptor, temporary = tempfile.mkstemp(dir=path.parent)
    try:
        with open(descriptor, "w", encoding="latin-1", newline=source.newline) as file:
            file.write(text)
        shutil.copymode(path, temporary)
        os.replace(temporary, path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def apply_patch(excerpts: list[Excerpt]) -> list[Excerpt]:
    """Patch their parts, and return those on which Coccinelle failed."""
    failed = []
    for excerpt, parts in zip(excerpts, patch([excerpt.parts for excerpt in excerpts])):
        if parts is None:
            failed.append(excerpt)
        excerpt.parts = parts or []
    again = iter(patch_fragments([part for excerpt in excerpts for part in excerpt.parts]))
    for excerpt in excerpts:
        excerpt.parts = [next(again) for _ in excerpt.parts]
    return failed


def finish(excerpt: Excerpt) -> int:
    source, marked = excerpt.plan.source, excerpt.whole_file()
    text, remarks = excerpt.plan.unmark(marked)
    finished = all(remark.is_note for _, remark in remarks)
    if text != source.text:
        text, remarks = excerpt.plan.unmark(add_include(marked, finished))
        write(source, text)
    for line, remark in remarks:
        print(f"{source.path}:{line}: {'note: ' * remark.is_note}{remark.text}",
              file=sys.stderr if remark.is_note else sys.stdout)
    return DONE if finished else LEFT


def convert(paths: list[Path]) -> int:
    sources = [Source(path) for path in {path.resolve(): path for path in paths}.values()]
    tree = Tree(sources)
    readers = {source: found for source in sources if (found := readers_of(source, tree))}
    facts = Facts([reader for found in readers.values() for reader in found])
    status, excerpts = DONE, []
    for source, found in readers.items():
        try:
            excerpts.append(prepare(source, found, facts))
        except ValueError as problem:
            status = complain(source.path, problem)
        except (IndexError, RecursionError):
            status = complain(source.path, "it cannot be read as C")
    failed = apply_patch([excerpt for excerpt in excerpts if excerpt.needs_patch])
    for excerpt in excerpts:
        path = excerpt.plan.source.path
        try:
            status = max(status, complain(path, "Coccinelle failed on it") if excerpt in failed
                         else finish(excerpt))
        except OSError as problem:
            status = complain(path, problem)
    return status


def main() -> int:
    names = sys.stdin.buffer.read().split(b"\0")[:-1]
    try:
        return convert([Path(os.fsdecode(name)) for name in names])
    except OSError as problem:
        print(f"convert: {problem}", file=sys.stderr)
    except Exception:
        # Python's own status for this would mean that places were left.
        traceback.print_exc()
    return ERROR


sys.exit(main())
