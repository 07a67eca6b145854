# SPDX-License-Identifier: GPL-2.0-only
"""Make work functions return int: definitions, prototypes and pointers alike."""

import re

from .api import FUNCTION_TYPES, OLD_TAGS, Kind
from .declarations import DECORATION, Declaration, declared_by
from .expressions import Reader, kind_of
from .facts import Facts
from .plan import Plan
from .source import Item, is_name

STATEMENT_FOLLOWS = (";", "{", "}", ":")


def is_helper(item: Item, at: int) -> bool:
    """A function that takes a work item, but is only ever called, can stay void."""
    code = item.source.code
    return item.source.path.suffix == ".c" and "static" in item.words[:at] and \
        not re.search(rf"{item[at]}\b(?!\s*\()", code) and \
        bool(re.search(rf"\n\t.*\b{item[at]}\(", code))


def convert_returns(item: Item, brace: int, plan: Plan) -> None:
    close = item.partner(brace)
    newline = " \\\n" if item.macro else "\n"
    ends_in_return = False
    for at in range(brace, close):
        if item[at] == "return":
            end = item.find(at, ";")
            alone = item[at - 1] in STATEMENT_FOLLOWS
            if end == at + 1:
                plan.rename(item, at, "return 0")
            else:
                plan.remove(item.offsets[at], item.offsets[at + 1])
                plan.insert(item.end_of(end), f"{newline}{item.indent(at)}return 0;")
                if not alone:
                    plan.insert(item.end_of(at - 1), " {")
                    plan.insert(item.end_of(end), f"{newline}{item.indent(at - 1)}}}")
            ends_in_return = alone and end + 1 == close and \
                "#" not in item.source.code[item.offsets[at]:item.offsets[close]]
    if not ends_in_return:
        offset = item.offsets[close]
        before = item.source.text[offset - 1]
        plan.insert(offset, f"\treturn 0;{newline}" if before == "\n" else
                    "return 0; " if before.isspace() else " return 0; ")


def convert_signature(item: Item, opener: int, plan: Plan) -> None:
    """`opener` is the bracket before "struct work_struct *"."""
    name = item.partner(opener - 1)
    # In a macro, the name may be pasted together.
    while item[name - 1] == "#":
        name -= 3
    result = name - 1
    while DECORATION.fullmatch(item[result]):
        result -= 1
    if item[result] != "void" or len(item.arguments(opener)) != 1 or \
            is_name(item[name]) and is_helper(item, name):
        return
    if item[result - 1] == "(" and not is_name(item[result - 2]) and item[name + 2] == ")":
        plan.leave(item, opener + 2, "a cast hides whether this function comes to return int")
        return
    plan.rename(item, result, "int")
    brace = item.find(opener, "{", ";", ",", "=")
    if item[brace] == "{" and item[name] != "(":
        convert_returns(item, brace, plan)


def convert_function_type(item: Item, at: int, plan: Plan) -> None:
    """wqpool has no typedef for it."""
    if is_name(item[at + 1]) and (item[at + 2] in (";", ")", "=") or
                                  item[at + 2] == "," and item[item.parent(at)] == "("):
        plan.replace(item, range(at, at + 2), f"int (*{item[at + 1]})(struct wqpool_task *task)")
    elif item[at + 1] in (",", ")") and is_name(callee := item[item.parent(at) - 1]) and \
            callee != "return":
        plan.rename(item, at, "int (*)(struct wqpool_task *)")
    else:
        plan.leave(item, at, f"{item[at]}: write int (*)(struct wqpool_task *), and use no cast")


def hold_back(reader: Reader, facts: Facts, plan: Plan) -> None:
    """Find out whether the item is a work function that stays, or a prototype of one."""
    for function in declared_by(reader.item)[:1]:
        name, scope = function.name, reader.scope
        if not function.is_function or name not in scope.work:
            return
        if reason := facts.staying.get(scope.lookup(name)):
            reader.stays = True
            plan.leave(reader.item, function.at, f"{name}() stays a work function: {reason}")
        elif function.body and not function.says("static") and \
                len(list(scope.declarations(name))) == 1:
            plan.leave(reader.item, function.at,
                       f"{name}() has no prototype in the files being converted: change that too")


def check_returns(reader: Reader, function: Declaration, plan: Plan) -> None:
    """Find the returns that no longer fit, and that are not in plain sight."""
    item = reader.item
    returns_int = function.kind == Kind.FUNCTION and not reader.stays and \
        not is_helper(item, function.at)
    for at in function.body:
        if returns_int:
            macro = reader.scope.macro(item[at])
            if macro and re.search(r"\breturn\s*(;|$)", macro.code):
                plan.leave(item, at, f"{item[at]} returns nothing, but this function returns int")
        elif function.type == "void" and item[at] == "return" and \
                item[(end := item.find(at, ";")) - 1] == ")" and \
                kind_of(reader.meaning(range(at + 1, end))) == Kind.FUNCTION and \
                not is_helper(item, at + 1):
            plan.leave(item, at + 1, "this void function returns the result of a task's function")


def convert_functions(reader: Reader, plan: Plan) -> None:
    item = reader.item
    if reader.function:
        check_returns(reader, reader.function, plan)
    for at, word in enumerate(item.words):
        if word in FUNCTION_TYPES:
            convert_function_type(item, at, plan)
        elif OLD_TAGS.get(word) == Kind.TASK and item.words[at - 2:at] == ["(", "struct"] and \
                item[at + 1] == "*" and item[at + 2] != "*" and not reader.stays:
            convert_signature(item, at - 2, plan)
