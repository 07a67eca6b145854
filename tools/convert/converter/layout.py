# SPDX-License-Identifier: GPL-2.0-only
"""Line a call's arguments up again after its name has changed in length."""

import re

from .source import mask

# The first argument is on the name's line, and no inner bracket spans lines.
WRAPPED_CALL = re.compile(r"\b(?:devm_)?wqpool_\w+\((?!\n)(?:[^(){}#\\]|\((?:[^()\n]|\(\))*\))*\)")
WIDTH = 100


def realign(text: str) -> str:
    for call in reversed(list(WRAPPED_CALL.finditer(mask(text)))):
        bracket = text.index("(", call.start()) + 1
        column = len(text[text.rfind("\n", 0, bracket) + 1:bracket].expandtabs())
        first, *rest = text[bracket:call.end()].split("\n")
        rest = ["\t" * (column // 8) + " " * (column % 8) + line.lstrip() for line in rest]
        if all(len(line.expandtabs()) < WIDTH for line in rest):
            text = text[:bracket] + "\n".join([first, *rest]) + text[call.end():]
    return text
