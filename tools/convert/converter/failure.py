# SPDX-License-Identifier: GPL-2.0-only
"""Handle the ERR_PTR() that wqpool_create() gives where a workqueue was NULL.

The variable is set back to NULL at once, so every other test of it keeps its meaning.
"""

import re

from .declarations import declared_within
from .expressions import Reader
from .functions import STATEMENT_FOLLOWS
from .plan import Plan
from .source import Item

REST_OF_LINE = re.compile(r"([ \t]*(/\*.*\*/|//.*)(?=\n))?")
TEST_WRAPPERS = ("unlikely", "WARN_ON", "WARN_ON_ONCE")
COMPOUND = ("if", "for", "while", "do", "switch")


def assigned_to(reader: Reader, call: range) -> range:
    """The left side, if the statement is "variable = call;". Otherwise empty."""
    item = reader.item
    if item[call.start - 1] != "=" or item[call.stop] != ";":
        return range(0)
    target = reader.chain(call.start - 2)
    if any(found.at == target.start for found in declared_within(item)):
        return target
    while item[target.start - 1] == "*":
        target = range(target.start - 1, target.stop)
    plain = item[target.start - 1] in (*STATEMENT_FOLLOWS, ")", "else")
    return target if plain and not re.search(r"\+\+|--", item.text(target)) else range(0)


def after_statement(item: Item, at: int) -> int:
    if item[at] == "if":
        at = after_statement(item, item.after(at + 1))
        return after_statement(item, at + 1) if item[at] == "else" else at
    end = item.find(at, ";", "{")
    return item.after(end)


def next_to_run(item: Item, at: int) -> int:
    """The statement that runs next, when `at` follows a statement that may end a branch."""
    while True:
        brace = item.partner(at)
        if item[at] == "else":
            at = after_statement(item, at + 1)
        elif item[at] == "}" and (item[brace - 1] == "else" or
                                  item[item.partner(brace - 1) - 1] == "if"):
            at += 1
        else:
            return at


def null_test(item: Item, at: int, variable: list[str]) -> range:
    """The test, if the statement at `at` is "if (!variable)" in one of its spellings."""
    if item[at] != "if":
        return range(0)
    test = range(at + 2, item.partner(at + 1))
    while item[test.start] in TEST_WRAPPERS and item.after(test.start + 1) == test.stop:
        test = range(test.start + 2, test.stop - 1)
    spellings = (["!", *variable], ["!", "(", *variable, ")"], [*variable, "==", "NULL"],
                 ["NULL", "==", *variable])
    return test if item.spell(test) in spellings else range(0)


def line_end(item: Item, at: int) -> int:
    """Where a line can be added after a token without parting it from its comment."""
    rest = REST_OF_LINE.match(item.source.text, item.end_of(at))
    return rest.end() if rest else item.end_of(at)


def clear_in_branch(reader: Reader, target: range, check: int, plan: Plan) -> None:
    item, branch = reader.item, reader.item.after(check + 1)
    indent, name = item.indent(check), item.text(target)
    clear = f"\n{indent}\t{name} = NULL;"
    variable = reader.name(target.start)
    dies_here = item[branch] == "return" and len(target) == 1 and "__free" not in item.words and \
        name not in item.spell(range(branch, item.find(branch, ";"))) and any(
            local is variable and not local.says("static") for local in reader.locals)
    if item[branch] == "{":
        plan.insert(line_end(item, branch), clear)
    elif not dies_here:
        plan.insert(item.end_of(branch - 1), " {")
        plan.insert(line_end(item, branch - 1), clear)
        plan.insert(line_end(item, item.find(branch, ";")), f"\n{indent}}}")


def convert_failure(reader: Reader, target: range, semicolon: int, plan: Plan) -> None:
    item, name = reader.item, reader.item.text(target)
    braceless = item[target.start - 1] in (")", "else")
    check = next_to_run(item, semicolon + 1)
    test = null_test(item, check, item.spell(target))
    in_loop = item[target.start - 1] == ")" and item[item.partner(target.start - 1) - 1] != "if"
    if test and not in_loop and item[item.after(check + 1)] not in COMPOUND and \
            "#" not in item.source.code[item.offsets[semicolon]:item.offsets[test.stop + 1]]:
        # Another path to the test may not have created a pool.
        direct = check == semicolon + 1 and not braceless
        plan.replace(item, test, f"IS_ERR({name})" if direct else f"IS_ERR_OR_NULL({name})")
        clear_in_branch(reader, target, check, plan)
        return
    indent = item.indent(target.start)
    clear = f"\n{indent}if (IS_ERR({name}))\n{indent}\t{name} = NULL;"
    if braceless:
        plan.insert(item.end_of(target.start - 1), " {")
        clear += f"\n{item.indent(target.start - 1)}}}"
    plan.insert(line_end(item, semicolon), clear)
