# SPDX-License-Identifier: GPL-2.0-only
"""Read a workqueue's flags: constants, macros, and a variable that collects them."""

from dataclasses import dataclass, field

from .api import CREATORS
from .declarations import Declaration
from .expressions import Reader
from .plan import Plan
from .source import Item

CARRIED = {"WQ_MEM_RECLAIM": "WQPOOL_MEM_RECLAIM", "WQ_FREEZABLE": "WQPOOL_FREEZABLE",
           "KTW_FREEZABLE": "WQPOOL_FREEZABLE", "WQ_SYSFS": "WQPOOL_SYSFS"}
DECIDING = {"WQ_UNBOUND", "WQ_PERCPU", "__WQ_ORDERED", "WQ_HIGHPRI", "WQ_BH"}
DROPPED = {"WQ_CPU_INTENSIVE", "WQ_POWER_EFFICIENT", "__WQ_LEGACY", "0", "|", "(", ")"}
NICE_VARIABLE = "pool_nice"


class Unconvertible(Exception):
    """Its text is the reason."""


@dataclass
class Flags:
    deciding: set[str] = field(default_factory=set)
    carried: list[str] = field(default_factory=list)
    nice_varies: bool = False


def read_constants(reader: Reader, words: list[str]) -> Flags:
    flags = Flags()
    for word in words:
        if word in CARRIED:
            flags.carried.append(CARRIED[word])
        elif word in DECIDING:
            flags.deciding.add(word)
        elif word not in DROPPED:
            macro = reader.scope.macro(word)
            if not macro or word in macro.words or len(macro.source.macros[word]) > 1:
                raise Unconvertible("its flags are computed: choose the kind of pool")
            inner = read_constants(reader, macro.words)
            flags.deciding |= inner.deciding
            flags.carried += inner.carried
    return flags


def assignments(item: Item, variable: Declaration) -> list[int]:
    """The operators that set a variable, which must have no use but as a workqueue's flags."""
    found = []
    for at, word in enumerate(item.words):
        if word != variable.name or item[at - 1] in (".", "->"):
            continue
        if item[at + 1] in ("=", "|="):
            found.append(at + 1)
        elif at != variable.at and item[item.parent(at) - 1] not in CREATORS:
            raise Unconvertible(f"{word} is used for more than its flags")
    if [item[at] for at in found].count("=") != 1 or item[found[0]] != "=" or \
            item.parent(item.parent(found[0])) >= 0 or item[item.parent(variable.at)] != "{":
        raise Unconvertible(f"its flags depend on {variable.name}: choose the kind of pool")
    return found


def convert_variable(reader: Reader, variable: Declaration, plan: Plan) -> Flags:
    """The variable goes on to hold the pool's flags. A priority gets a variable of its own."""
    item, result = reader.item, Flags(carried=[variable.name])
    edits = []
    for at in assignments(item, variable):
        value = range(at + 1, item.find(at, ";", ","))
        flags = read_constants(reader, item.spell(value))
        if item[at] == "=" or not flags.deciding:
            result.deciding |= flags.deciding
            edits.append((value, " | ".join(flags.carried) or "0"))
        elif flags == Flags({"WQ_HIGHPRI"}) and NICE_VARIABLE not in item.words:
            result.nice_varies = True
            edits.append((range(at - 1, value.stop), f"{NICE_VARIABLE} = -20"))
        else:
            raise Unconvertible(f"its kind depends on {variable.name}: choose the kind of pool")
    if "WQ_BH" not in result.deciding:
        for span, text in edits:
            plan.replace(item, span, text)
        if result.nice_varies:
            plan.insert(item.end_of(item.find(variable.at, ";")),
                        f"\n{item.indent(variable.at)}int {NICE_VARIABLE} = 0;")
    return result


def read_flags(reader: Reader, span: range, implied: str, plan: Plan) -> Flags:
    variables = {at: found for at in span if (found := reader.name(at)) in reader.locals and
                 isinstance(found, Declaration)}
    flags = read_constants(reader, implied.split() +
                           [reader.item[at] for at in span if at not in variables])
    for variable in variables.values():
        inner = convert_variable(reader, variable, plan)
        flags.deciding |= inner.deciding
        flags.carried += inner.carried
        flags.nice_varies |= inner.nice_varies
    return flags
