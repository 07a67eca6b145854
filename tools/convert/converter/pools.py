# SPDX-License-Identifier: GPL-2.0-only
"""Turn the creation of a workqueue into that of the right kind of pool."""

import re

from .api import CREATORS, REASONS
from .expressions import Reader
from .facts import Facts
from .failure import assigned_to, convert_failure
from .flags import NICE_VARIABLE, Flags, Unconvertible, read_flags
from .plan import Plan
from .source import COMMENT_OR_LITERAL, Item

# As in Linux 7.3.
DEFAULT_ACTIVE, MAX_ACTIVE = 1024, 2048
NO_REAL_LIMIT = {"0": DEFAULT_ACTIVE, "WQ_DFL_ACTIVE": DEFAULT_ACTIVE,
                 "WQ_MAX_ACTIVE": MAX_ACTIVE, "WQ_UNBOUND_MAX_ACTIVE": MAX_ACTIVE}


def capacity(max_active: str) -> str:
    if max_active in NO_REAL_LIMIT:
        return str(NO_REAL_LIMIT[max_active])
    if max_active.isdigit():
        return str(min(int(max_active), MAX_ACTIVE))
    if re.fullmatch(r"num_\w+_cpus\(\)", max_active):
        return max_active
    # To a pool, 0 means something else, and too much is an error.
    if not re.fullmatch(r"(\w|\.|->)+", max_active):
        max_active = f"({max_active})"
    return f"clamp_t(int, {max_active} ?: {DEFAULT_ACTIVE}, 1, {MAX_ACTIVE})"


def kind(flags: Flags, max_active: str, needs_cpu: bool) -> list[str]:
    if "__WQ_ORDERED" in flags.deciding:
        return ["WQPOOL_ORDERED"]
    if "WQ_UNBOUND" in flags.deciding:
        # One at a time has long meant in order, which takes a single queue.
        return [] if max_active == "1" else ["WQPOOL_LOCAL"]
    # Only a pinned pool has a limit for each CPU, and code may rely on one that it asked for.
    return ["WQPOOL_PINNED" if needs_cpu or max_active not in NO_REAL_LIMIT else "WQPOOL_LOCAL"]


def settings(creator: str, given: dict[str, str], flags: Flags, needs_cpu: bool) -> list[str]:
    max_active = given.get("m", "1")
    pool_flags = dict.fromkeys(kind(flags, max_active, needs_cpu) + flags.carried)
    lines = [f".flags = {' | '.join(pool_flags)},"] if pool_flags else []
    if "__WQ_ORDERED" not in flags.deciding:
        lines.append(f".capacity = {capacity(max_active)},")
    if creator.startswith("kthread_"):
        lines.append(".min_workers = 1,")
    if "WQ_HIGHPRI" in flags.deciding:
        lines.append(".nice = -20,")
    elif flags.nice_varies:
        lines.append(f".nice = {NICE_VARIABLE},")
    if "c" in given:
        lines.append(f".cpus = cpumask_of({given['c']}),")
    return lines


def name_arguments(creator: str, given: dict[str, str], rest: list[str]) -> list[str]:
    name = given["n"]
    if creator.startswith("create_") and not re.fullmatch(r'"[^%"]*"', name):
        return ['"%s"', name]
    return [name, given["c"]] if "c" in given and "%" in name else [name, *rest]


def comments_between(item: Item, opener: int) -> list[str]:
    """Those around the arguments. One inside an argument is copied with it."""
    gaps = [at for span in item.arguments(opener) for at in (span.start, span.stop)]
    return [match[0] for at in gaps for match in
            COMMENT_OR_LITERAL.finditer(item.source.text, item.end_of(at - 1), item.offsets[at])]


def convert_creation(reader: Reader, at: int, facts: Facts, plan: Plan) -> None:
    item, creator = reader.item, reader.item[at]
    roles, implied = CREATORS[creator]
    span, arguments = range(at, item.after(at + 1)), item.arguments(at + 1)
    written = item.source.text[item.offsets[at]:item.end_of(span[-1])]
    if item.macro or len(arguments) < len(roles) or re.search(r"\n\s*#|//", written):
        raise Unconvertible("the preprocessor has a part in it")
    if (receiver := reader.foreign_receiver(span)) is not None:
        raise Unconvertible(f"{item[receiver]} is declared outside the files being converted")
    target = assigned_to(reader, span)
    returns_null = not creator.startswith("kthread_")
    if returns_null and not target:
        raise Unconvertible("its result is used at once, and wqpool_create() gives an ERR_PTR()")
    given = dict(zip(roles, map(item.text, arguments)))
    if "c" in given and not re.fullmatch(r'(\w|\.|->)+ "[^"]*"', f"{given['c']} {given['n']}"):
        raise Unconvertible("its CPU or its name is computed")
    flags = read_flags(reader, dict(zip(roles, arguments)).get("f", range(0)), implied, plan)
    if "WQ_BH" in flags.deciding:
        raise Unconvertible(REASONS["WQ_BH"])

    needs_cpu = bool(target) and reader.meaning(target) in facts.pinned
    lines = comments_between(item, at + 1) + settings(creator, given, flags, needs_cpu)
    name = name_arguments(creator, given, [item.text(one) for one in arguments[len(roles):]])
    indent = item.indent(at)
    call = f"devm_wqpool_create({given['d']}, " if "d" in given else "wqpool_create("
    plan.replace(item, span, f"{call}&(struct wqpool_config){{\n" +
                 "".join(f"{indent}\t{line}\n" for line in lines) +
                 f"{indent}}}, {', '.join(name)})")
    if returns_null:
        convert_failure(reader, target, span.stop, plan)


def convert_pools(reader: Reader, facts: Facts, plan: Plan) -> None:
    item = reader.item
    for at, word in enumerate(item.words):
        if word in CREATORS and item[at + 1] == "(" and item[at - 1] not in (".", "->"):
            try:
                convert_creation(reader, at, facts, plan)
            except Unconvertible as reason:
                plan.leave(item, at, f"{word}(): {reason}")
                for argument in range(at + 1, item.partner(at + 1)):
                    if item[argument] in REASONS:
                        plan.keep(item, argument)
