# SPDX-License-Identifier: GPL-2.0-only
"""Find the declaration behind an expression, and where an expression's value goes."""

from enum import Enum

from .api import CALLS, CREATORS, DEFAULT_QUEUES, OPAQUE, TRANSPARENT, Kind
from .declarations import KEYWORDS, Declaration, declared_by, declared_within, members, read_type
from .scope import Scope
from .source import WORD, Item, is_name


class Undeclared(Enum):
    FOREIGN = "declared outside the files being converted"
    UNKNOWN = "hidden by a macro, or of no particular type"


FOREIGN, UNKNOWN = Undeclared.FOREIGN, Undeclared.UNKNOWN
Meaning = Declaration | Undeclared
TESTS = ("!", "==", "!=", "&&", "||")
RESULT_TYPES = dict.fromkeys([*CREATORS, *DEFAULT_QUEUES, "wqpool_default"], "struct wqpool") | {
    "to_delayed_work": "struct wqpool_delayed_task", "current_work": "struct wqpool_task",
    "to_wqpool_delayed_task": "struct wqpool_delayed_task"}
# The argument that names a member, and the one that gives its struct.
DESIGNATORS = {"container_of": (2, 1), "container_of_const": (2, 1), "from_work": (2, 0),
               "offsetof": (1, 0)}


def kind_of(meaning: Meaning) -> Kind | None:
    return meaning.kind if isinstance(meaning, Declaration) else None


class Reader:
    """Reads the expressions of one item."""

    def __init__(self, item: Item, scope: Scope) -> None:
        self.item, self.scope = item, scope
        top = declared_by(item)
        self.function = top[0] if top and top[0].body else None
        self.locals = [found for found in declared_within(item) if found not in top] \
            if self.function or item.macro else []
        # In a work function that stays as it is, the variables keep the old types.
        self.stays = False

    def name(self, at: int) -> Meaning:
        item, word = self.item, self.item[at]
        for local in reversed(self.locals):
            if local.name == word and local.at <= at:
                block = item.parent(local.at)
                if item[block] != "{" or at < item.partner(block):
                    return FOREIGN if self.stays and local.kind else local
        if item.macro and word in WORD.findall(item.macro[2] or ""):
            return UNKNOWN
        if word in RESULT_TYPES:
            return Declaration(item, at, RESULT_TYPES[word])
        if found := self.scope.lookup(word):
            return found
        if word == "NULL" or self.scope.macro(word) or item[at + 1] == "(" and \
                OPAQUE.fullmatch(word) or item.macro and item[at + 1] in ("->", "."):
            return UNKNOWN
        return FOREIGN

    def record(self, meaning: Declaration) -> Meaning:
        """The definition of the struct that is something's type."""
        if meaning.members_at >= 0:
            return meaning
        if meaning.type.startswith("struct "):
            return self.scope.record(meaning.type[7:]) or FOREIGN
        alias = self.scope.lookup(meaning.type)
        if alias and alias.says("typedef") and alias.type != meaning.type:
            return self.record(alias)
        return UNKNOWN if meaning.type in ("typeof", "auto", "__auto_type") else FOREIGN

    def member(self, owner: Meaning, at: int) -> Meaning:
        name = self.item[at]
        if kind_of(owner) == Kind.DELAYED and name in ("work", "task"):
            return Declaration(self.item, at, "struct wqpool_task")
        if kind_of(owner) == Kind.TASK and name in ("func", "fn"):
            return Declaration(self.item, at, "work_func_t")
        record = self.record(owner) if isinstance(owner, Declaration) else owner
        if isinstance(record, Declaration):
            if found := members(record.item, record.members_at).get(name):
                return found
        # A foreign struct may point to one of the driver's, and then only the name can tell.
        elif record is FOREIGN and (owner is not FOREIGN or self.item[at - 1] != "->" or
                                    self.item[at - 3] not in ("->", ".")):
            return FOREIGN
        if name in self.scope.work and not self.scope.work[name].is_function:
            return self.scope.work[name]
        return UNKNOWN if record is UNKNOWN and self.item[at + 1] in ("->", ".", "[") else FOREIGN

    def type_name(self, span: range) -> Meaning:
        if self.item[span.start] == "typeof":
            return self.meaning(range(span.start + 1, span.stop))
        if self.item.macro and self.name(span.start) is UNKNOWN:
            return UNKNOWN
        return read_type(self.item, span.start) or UNKNOWN

    def call_around(self, at: int) -> tuple[int, list[range], int]:
        """The callee, the arguments, and the number of the one that holds a token."""
        opener = self.item.parent(at)
        arguments = self.item.arguments(opener) if self.item[opener] == "(" else []
        return opener - 1, arguments, next((n for n, one in enumerate(arguments) if at in one), -1)

    def initialised(self, brace: int) -> Meaning:
        """What a list in braces is the value of."""
        item = self.item
        if item[brace - 1] == "=":
            return self.meaning(self.chain(brace - 2))
        if item[brace - 1] == ")":
            return self.type_name(range(item.partner(brace - 1) + 1, brace - 1))
        return self.initialised(item.parent(brace)) if brace >= 0 else UNKNOWN

    def primary(self, at: int) -> tuple[Meaning, int]:
        item = self.item
        if item[at] == "(":
            return self.meaning(range(at + 1, item.partner(at))), item.after(at)
        if item[at] == ".":
            return self.initialised(item.parent(at)), at
        if not is_name(item[at]):
            return UNKNOWN, at + 1
        if item[at - 1] == "," and item[item.parent(at) - 1] in DESIGNATORS:
            callee, arguments, number = self.call_around(at)
            designator, owner = DESIGNATORS[item[callee]]
            if number == designator:
                read = self.meaning if item[callee] == "from_work" else self.type_name
                return self.member(read(arguments[owner]), at), at + 1
        arguments = item.arguments(at + 1) if item[at + 1] == "(" else []
        if item[at].startswith("container_of") and len(arguments) == 3:
            return self.type_name(arguments[1]), item.after(at + 1)
        if arguments and TRANSPARENT.fullmatch(item[at]):
            return self.meaning(arguments[0]), item.after(at + 1)
        return self.name(at), at + 1

    def meaning(self, span: range) -> Meaning:
        item, at = self.item, span.start
        if (question := item.find(at, "?", ",", ";")) < span.stop and item[question] == "?":
            colon = item.find(question, ":")
            first = self.meaning(range(question + 1, colon) or range(at, question))
            second = self.meaning(range(colon + 1, span.stop))
            return second if second is FOREIGN or first is UNKNOWN else first
        while item[at] in ("&", "*"):
            at += 1
        if at >= span.stop:
            return UNKNOWN
        if self.is_cast(at) and item.after(at) < span.stop:
            operand = self.meaning(range(item.after(at), span.stop))
            cast = self.type_name(range(at + 1, item.partner(at)))
            return operand if operand is FOREIGN and kind_of(cast) else cast
        meaning, at = self.primary(at)
        while at < span.stop and item[at] in (".", "->", "[", "("):
            if item[at] in (".", "->"):
                at += 1
                meaning = self.member(meaning, at)
            at = item.after(at)
        return meaning

    def is_cast(self, at: int) -> bool:
        follower = self.item[self.item.after(at)]
        return self.item[at] == "(" and (is_name(follower) or follower in ("&", "("))

    def chain(self, last: int) -> range:
        """The postfix expression, such as a->b[i].c, that ends at a token."""
        item, at = self.item, last
        while True:
            if item[at] in (")", "]") and item.partner(at) < at:
                at = item.partner(at)
                if not (item[at - 1] == "]" or item[at] == "[" and item[at - 1] == ")" or
                        is_name(item[at - 1]) and item[at - 1] not in KEYWORDS):
                    return range(at, last + 1)
                at -= 1
            elif item[at - 1] not in (".", "->"):
                return range(at, last + 1)
            elif item[at - 2] in ("{", ","):
                return range(at - 1, last + 1)
            else:
                at -= 2

    def foreign_receiver(self, span: range) -> int | None:
        """The foreign function or variable that is given an expression's value, if any."""
        item = self.item
        if item[span.start - 1] in TESTS or item[span.stop] in (*TESTS, "=") or \
                item[span.stop] == "?" and item[span.stop + 1] != ":":
            return None
        opener, at = item.parent(span.start), span.start - 1
        while at > opener and item[at] not in (",", ";", "}", "="):
            at = min(at, item.partner(at)) - 1
        if item[at] == "=":
            target = self.chain(at - 1)
            if self.meaning(target) is not FOREIGN:
                return None
            return next((n for n in reversed(target) if is_name(item[n])), None)
        if item[opener] != "(":
            return None
        callee = item[opener - 1]
        if not is_name(callee) or callee == "return":
            return self.foreign_receiver(range(opener, item.after(opener)))
        if TRANSPARENT.fullmatch(callee):
            return self.foreign_receiver(range(opener - 1, item.after(opener)))
        if callee in CALLS or self.meaning(self.chain(opener - 1)) is not FOREIGN:
            return None
        return opener - 1
