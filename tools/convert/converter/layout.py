# SPDX-License-Identifier: GPL-2.0-only
"""Line arguments and members up again after a name has changed in length."""

import re

from .api import NEW_TAGS, OLD_TAGS
from .source import mask

# The first argument is on the name's line, and no inner bracket spans lines.
WRAPPED_CALL = re.compile(r"\b(?:devm_)?wqpool_\w+\((?!\n)(?:[^(){}#\\]|\((?:[^()\n]|\(\))*\))*\)")
OLD_MEMBER, NEW_MEMBER = (re.compile(rf"struct (?:{'|'.join(tags)})([ \t]+)")
                          for tags in (OLD_TAGS, NEW_TAGS))
WIDTH = 100


def keep_column(old: str, new: str, indent: str) -> str:
    """Put a declared name back in its column, if it was padded to one."""
    before, after = OLD_MEMBER.match(old), NEW_MEMBER.match(new)
    if not before or not after or before[1] == " ":
        return new
    column = len((indent + before[0]).expandtabs())
    start, pad = new[:after.start(1)] + before[1][-1], before[1][-1]
    while len((indent + start + pad).expandtabs()) <= column:
        start += pad
    return start + new[after.end():]


def realign(text: str) -> str:
    for call in reversed(list(WRAPPED_CALL.finditer(mask(text)))):
        bracket = text.index("(", call.start()) + 1
        column = len(text[text.rfind("\n", 0, bracket) + 1:bracket].expandtabs())
        first, *rest = text[bracket:call.end()].split("\n")
        rest = ["\t" * (column // 8) + " " * (column % 8) + line.lstrip() for line in rest]
        if all(len(line.expandtabs()) < WIDTH for line in rest):
            text = text[:bracket] + "\n".join([first, *rest]) + text[call.end():]
    return text
