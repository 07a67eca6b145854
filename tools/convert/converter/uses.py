# SPDX-License-Identifier: GPL-2.0-only
"""Check each use of a work item or a workqueue, and hold back those that must not be converted."""

import re

from . import api
from .api import Kind
from .declarations import Declaration, declared_by, declared_within
from .expressions import FOREIGN, UNKNOWN, Reader, kind_of
from .facts import Call, Facts, calls
from .plan import Plan, Remark
from .source import is_name

OUTSIDE = "outside the files being converted"


def is_api(reader: Reader, at: int) -> bool:
    """Drivers also have members, variables and labels with the API's names."""
    item, word = reader.item, reader.item[at]
    if word in api.OLD_TAGS or word in api.UNCONVERTED_TAGS:
        return item[at - 1] == "struct"
    if item[at - 1] in (".", "->", "goto", "struct") or item[at + 1] == ":" and item[at - 1] != "?":
        return False
    if word in api.DEFAULT_QUEUES or word in api.FUNCTION_TYPES or item[at + 1] == "(":
        return True
    return all(found.name != word for found in declared_within(item)) and \
        not reader.scope.lookup(word) and \
        (item[item.parent(at) - 1] not in ("container_of", "from_work", "offsetof"))


def thread_queue(call: Call) -> str | None:
    """For work that is queued on a BH workqueue: a threaded one that is known to do as well.

    That is so if the same function always sets the item up in one way, and also queues it there.
    """
    reader, item = call.reader, call.reader.item
    same_item = [other for other in calls(reader) if other.text("t") == call.text("t")]
    queues = [other for other in same_item if other.name == call.name and
              kind_of(other.meaning("p")) == Kind.POOL and
              other.text("p") not in api.DEFAULT_QUEUES]
    if len(queues) != 1 or len({other.text("f") for other in same_item} - {""}) > 1 or \
            item.code.count(queues[0].text("p")) != 1:
        return None
    # The expression must have the same value here: its variable is never assigned to.
    first = queues[0].arguments["p"].start
    root = reader.name(first)
    if not isinstance(root, Declaration) or root.item is item and root.at > call.at or any(
            word == root.name and item[at + 1] == "=" and item[at - 1] not in (".", "->") and
            at != root.at for at, word in enumerate(item.words)):
        return None
    return queues[0].text("p")


def cpu_objection(call: Call, facts: Facts) -> str | None:
    queue = call.text("p") or "system_percpu_wq"
    if not facts.needs_its_cpu(call) or call.name in api.REASONS or \
            queue in api.DEFAULT_QUEUES - api.PER_CPU_QUEUES:
        return None
    why = "it names a CPU" if "c" in call.arguments else "the work function uses per-CPU data"
    if queue in api.PER_CPU_QUEUES:
        return f"{why}, and tasks of the default pool can move: create a WQPOOL_PINNED pool"
    if not facts.is_created_in_place(call.meaning("p")):
        return f"{why}, and where {queue} is created is unknown: it may need WQPOOL_PINNED"
    return None


def objection(call: Call, facts: Facts) -> str | None:
    if call.meaning("t") is FOREIGN:
        return f"the work item {call.text('t')} is declared {OUTSIDE}"
    if call.meaning("p") is FOREIGN:
        return f"the workqueue {call.text('p')} is declared {OUTSIDE}"
    if call.meaning("c") is FOREIGN and re.search(r"(->|\.)\w+$", call.text("c")):
        return f"{call.text('c')} may be WORK_CPU_UNBOUND, which is no CPU to a pool"
    if api.CALLS[call.name] in ("p", "p-") and call.text("p") in api.DEFAULT_QUEUES:
        return "the default pool has other work than the system's workqueue: name the tasks"
    function = call.meaning("f")
    if function in facts.staying:
        return f"{call.text('f')}() stays a work function"
    if function is not UNKNOWN and (kind_of(function) != Kind.FUNCTION or
                                    call.reader.is_cast(call.arguments["f"].start)):
        return f"{call.text('f')} is not declared as a work function in the files being converted"
    return cpu_objection(call, facts)


def check_call(call: Call, facts: Facts, plan: Plan) -> None:
    item, queue = call.reader.item, call.text("p")
    if queue in ("system_bh_wq", "system_bh_highpri_wq") and call.meaning("t") is not FOREIGN \
            and (instead := thread_queue(call)):
        note = Remark(f"this ran in softirq context, and now runs on {instead}", is_note=True)
        plan.replace(item, call.arguments["p"], plan.marked(instead, note))
        return
    if queue in api.REASONS or call.reader.stays and call.name in ("to_delayed_work", "from_work"):
        plan.keep(item, call.at)
    elif reason := objection(call, facts):
        plan.leave(item, call.at, f"{call.name}(): {reason}")
        for at in call.arguments.get("p", ()):
            if item[at] in api.DEFAULT_QUEUES:
                plan.keep(item, at)
    elif "DEFERRABLE" in call.name:
        at = next(at for at in call.arguments["t"] if is_name(item[at]))
        note = Remark("this timer was deferrable, and now wakes an idle CPU", is_note=True)
        plan.rename(item, at, plan.marked(item[at], note))


def check_member(reader: Reader, kind: Kind, owner: range, plan: Plan) -> None:
    item, at = reader.item, owner.stop + 1
    new_name = {(Kind.DELAYED, "work"): "task", (Kind.TASK, "func"): "fn"}.get((kind, item[at]))
    if new_name:
        plan.rename(item, at, new_name)
    elif (kind, item[at]) == (Kind.POOL, "task") and item[owner.start - 2] in api.THREAD_SETTERS:
        plan.rename(item, at, "wqpool_thread")
    elif (kind, item[at]) not in ((Kind.DELAYED, "task"), (Kind.TASK, "fn")):
        plan.leave(item, at, f"a {kind.value}'s .{item[at]} has no public equivalent")


def check_value(reader: Reader, at: int, plan: Plan) -> None:
    """A work item, workqueue or function must neither go to foreign code nor come from it."""
    item, span = reader.item, reader.chain(at)
    meaning = reader.meaning(span)
    if not isinstance(meaning, Declaration) or \
            not (meaning.kind or meaning.is_function and meaning.name in reader.scope.work):
        return
    kind = meaning.kind
    if item[at + 1] == "(":
        if kind in (None, Kind.FUNCTION) or reader.stays and item[at] == "to_delayed_work":
            return
        span = range(span.start, item.after(at + 1))
    while item[span.stop] == "[":
        span = range(span.start, item.after(span.stop))
    name = item.text(span)
    if kind and item[span.stop] in (".", "->"):
        check_member(reader, kind, span, plan)
    elif (receiver := reader.foreign_receiver(span)) is not None:
        if item[at] in api.OLD_NAMES:
            plan.keep(item, at)
        if item[receiver].startswith("EXPORT_"):
            plan.leave(item, receiver, f"{name} is exported: convert its users with it")
        elif item[receiver] not in api.REASONS:
            plan.leave(item, receiver, f"{name} is given to {item[receiver]}, declared {OUTSIDE}")
    elif item[span.stop] in ("=", "==", "!=") and item[span.stop + 1] != "{":
        other = range(span.stop + 1, item.find(span.stop + 1, ",", ";", "&&", "||"))
        if reader.meaning(other) is FOREIGN and item[other.start] not in api.REASONS:
            plan.leave(item, at, f"{item.text(other)} is declared {OUTSIDE}")


def check_arguments(reader: Reader, at: int, plan: Plan) -> None:
    """Nor may foreign ones be passed to the driver's own functions."""
    item, callee = reader.item, reader.scope.work[reader.item[at]]
    for parameter, argument in zip(callee.parameters, item.arguments(at + 1)):
        words = callee.item.spell(parameter)
        if (words[0] in api.FUNCTION_TYPES or words[0] == "struct" and words[1] in api.TAGS) and \
                reader.meaning(argument) is FOREIGN and item[argument.start] not in api.REASONS:
            plan.leave(item, at, f"{item[at]}(): {item.text(argument)} is declared {OUTSIDE}")


def check_variable(reader: Reader, variable: Declaration, plan: Plan) -> None:
    item = reader.item
    if variable.type == "struct kthread_worker" and not variable.says("*"):
        plan.leave(item, variable.type_at + 1, "a pool cannot be embedded: hold a pointer to one")
    elif variable.kind and variable in declared_by(item) and not item.macro and \
            variable.parameters_at < 0 and \
            not any(map(variable.says, ("static", "extern", "typedef"))) and \
            len(list(reader.scope.declarations(variable.name))) == 1:
        plan.leave(item, variable.at,
                   f"{variable.name} is global, and no header that is being converted declares it")


def hold_back_unbalanced(reader: Reader, plan: Plan) -> bool:
    """Leave a whole item if it cannot be told where its parts end."""
    item = reader.item
    if all(item.partner(at) != at for at, word in enumerate(item.words) if word in "([{}])"):
        return False
    old = [at for at, word in enumerate(item.words) if word in api.OLD_NAMES]
    uses = [at for at in old if is_api(reader, at)]
    if not uses:
        return False
    plan.leave(item, uses[0], "brackets do not match here, so all of this is left as it was")
    for at in old:
        plan.keep(item, at)
    return True


def check_uses(reader: Reader, facts: Facts, plan: Plan) -> None:
    item = reader.item
    for call in calls(reader):
        check_call(call, facts, plan)
    declared = {found.at: found for found in declared_within(item)}
    for variable in declared.values():
        check_variable(reader, variable, plan)
    values = {found.name for found in reader.locals if found.kind} | api.DEFAULT_QUEUES | {
        "work", "func", "to_delayed_work", "current_work"}
    for at, word in enumerate(item.words):
        if word in api.OLD_NAMES and not is_api(reader, at):
            plan.keep(item, at)
        elif word in api.CALLS and item[at + 1] != "(":
            plan.leave(item, at, f"{word} is used as a value: wrap the call in a function")
        elif reader.stays and word in api.OLD_TAGS:
            plan.keep(item, at)
        if at in declared and item[at + 1] != "=":
            continue
        if word in values or word in reader.scope.work:
            check_value(reader, at, plan)
        if word in reader.scope.work and item[at + 1] == "(" and \
                reader.name(at) not in facts.staying:
            check_arguments(reader, at, plan)
