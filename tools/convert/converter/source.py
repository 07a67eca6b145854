# SPDX-License-Identifier: GPL-2.0-only
"""A C file as a list of top-level items, and an item as tokens. Nothing is preprocessed."""

import re
from functools import cached_property
from pathlib import Path

COMMENT_OR_LITERAL = re.compile(
    r"""/\*.*?\*/|//[^\n]*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""", re.S)
DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w*)(?:.*\\\n)*.*", re.M)
BOUNDARY = re.compile(DIRECTIVE.pattern + r"|[{};]", re.M)
DEFINE = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(?:\(([^)]*)\))?((?:.*\\\n)*.*)", re.M)
TOKEN = re.compile(r'\w+|->|[|&=!<>+-]=|&&|\|\||"[^"]*"|[^\s\\]')
WORD = re.compile(r"[A-Za-z_]\w*")
OPENERS = {")": "(", "]": "[", "}": "{"}


def blank(match: re.Match[str]) -> str:
    text = match[0]
    return '"' + " " * (len(text) - 2) + '"' if text[0] in "\"'" else " " * len(text)


def mask(text: str) -> str:
    """Blank the comments and the insides of literals, and keep every offset."""
    return COMMENT_OR_LITERAL.sub(blank, text)


def is_name(word: str) -> bool:
    return word[:1].isalpha() or word[:1] == "_"


class Item:
    """A function, a declaration or a macro. Its tokens are addressed by index."""

    def __init__(self, source: "Source", start: int, end: int,
                 macro: re.Match[str] | None = None) -> None:
        self.source, self.start, self.end, self.macro = source, start, end, macro

    @cached_property
    def code(self) -> str:
        code = self.source.code[self.start:self.end]
        if self.macro:
            return self.macro[3].rjust(len(code))
        return DIRECTIVE.sub(blank, code) if "#" in code else code

    @cached_property
    def words(self) -> list[str]:
        return TOKEN.findall(self.code)

    @cached_property
    def offsets(self) -> list[int]:
        return [self.start + match.start() for match in TOKEN.finditer(self.code)]

    @cached_property
    def brackets(self) -> tuple[dict[int, int], list[int]]:
        partners: dict[int, int] = {}
        parents, stack = [], [-1]
        for at, word in enumerate(self.words):
            if word in OPENERS and self[stack[-1]] == OPENERS[word]:
                partners[at] = stack.pop()
                partners[partners[at]] = at
            parents.append(stack[-1])
            if word in ("(", "[", "{"):
                stack.append(at)
        return partners, parents

    def __getitem__(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ""

    def partner(self, at: int) -> int:
        """The matching bracket; a token that has none is its own partner."""
        return self.brackets[0].get(at, at)

    def parent(self, at: int) -> int:
        """The bracket that encloses a token, or -1."""
        return self.brackets[1][at] if 0 <= at < len(self.words) else -1

    def after(self, at: int) -> int:
        """The next token at the same depth."""
        return max(at, self.partner(at)) + 1

    def find(self, at: int, *wanted: str) -> int:
        """The first wanted token at this depth from `at` on, or else the end of that depth."""
        while self[at] and self[at] not in wanted and self[at] not in OPENERS:
            at = self.after(at)
        return at

    def arguments(self, opener: int) -> list[range]:
        found, at = [], opener + 1
        while at < self.partner(opener):
            end = self.find(at, ",")
            found.append(range(at, end))
            at = end + 1
        return found

    def spell(self, span: range) -> list[str]:
        return self.words[span.start:span.stop]

    def end_of(self, at: int) -> int:
        return self.offsets[at] + len(self[at])

    def text(self, span: range) -> str:
        """The tokens as they were written, on one line."""
        text = self.source.text[self.offsets[span[0]]:self.end_of(span[-1])] if span else ""
        return re.sub(r"\s*\n\s*", " ", text)

    def indent(self, at: int) -> str:
        text, offset = self.source.text, self.offsets[at]
        line = text[text.rfind("\n", 0, offset) + 1:offset]
        return line[:len(line) - len(line.lstrip())]


class Source:
    def __init__(self, path: Path) -> None:
        self.path = path
        # Latin-1 gives back every byte as it was, whatever the real encoding.
        text = path.read_bytes().decode("latin-1")
        self.newline = "\r\n" if 0 < text.count("\r\n") == text.count("\n") else "\n"
        self.text = text.replace(self.newline, "\n")

    @cached_property
    def code(self) -> str:
        return mask(self.text)

    @cached_property
    def is_inert(self) -> bool:
        """True of the lists of registers that are a third of the kernel's text."""
        return not any(sign in self.text for sign in (";\n", "work", "_WORK(", "WQ_", "\\\n", "->"))

    @cached_property
    def macros(self) -> dict[str, list[Item]]:
        """All but those that are numbers."""
        macros: dict[str, list[Item]] = {}
        for match in DEFINE.finditer("" if self.is_inert else self.code):
            if match[2] is not None or not match[3].lstrip("( \t")[:1].isdigit():
                macros.setdefault(match[1], []).append(Item(self, *match.span(), match))
        return macros

    @cached_property
    def items(self) -> list[Item]:
        """All but the macros."""
        if self.is_inert:
            return []
        code = self.code
        items, depths_at_if = [], []
        start = depth = 0
        in_function = False
        for match in BOUNDARY.finditer(code):
            directive, end = match[1], match.end()
            if directive is not None:
                # Both branches of a conditional may open the same block.
                if directive.startswith("if"):
                    depths_at_if.append(depth)
                elif directive.startswith("el") and depths_at_if:
                    depth = depths_at_if[-1]
                elif directive == "endif" and depths_at_if:
                    depths_at_if.pop()
                if not depth and not code[start:match.start()].strip():
                    start = end
            elif match[0] == "{":
                if not depth:
                    head = DIRECTIVE.sub("", code[start:end - 1])
                    in_function = head.rstrip().endswith(")") and "=" not in head
                depth += 1
            else:
                depth = max(depth - (match[0] == "}"), 0)
                if not depth and (in_function or match[0] == ";" and
                                  code.count("(", start, end) <= code.count(")", start, end)):
                    items.append(Item(self, end - len(code[start:end].lstrip()), end))
                    start, in_function = end, False
        if rest := code[start:].lstrip():
            items.append(Item(self, len(code) - len(rest), len(code)))
        return items
