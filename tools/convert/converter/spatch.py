# SPDX-License-Identifier: GPL-2.0-only
"""Apply the semantic patch to texts."""

import os
import re
import resource
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PATCH = Path(__file__).parent.parent / "wqpool.cocci"
SEPARATOR = "/* wqpool: cut */"
# Starting Coccinelle costs as much as patching several files.
BATCH = 40
CPU_SECONDS = 120


def patch_batch(texts: list[str]) -> list[str | None]:
    with tempfile.TemporaryDirectory() as directory:
        files = [Path(directory, f"{number}.c") for number in range(len(texts))]
        for file, text in zip(files, texts):
            file.write_bytes(text.encode("latin-1"))
        with subprocess.Popen(
                ["spatch", "--sp-file", PATCH, "--iso-file", os.devnull, "--no-includes",
                 "--noif0-passing", "--max-width", "100", "--very-quiet", "--no-show-diff",
                 "--in-place", "--dir", directory],
                stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            # Coccinelle's own limit is on the clock, and would depend on the machine's load.
            resource.prlimit(process.pid, resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
        if not process.returncode:
            return [file.read_bytes().decode("latin-1") for file in files]
    return [None] if len(texts) == 1 else [patch_batch([text])[0] for text in texts]


def split(text: str | None, count: int) -> list[str] | None:
    parts = re.split(rf"\s*{re.escape(SEPARATOR)}\s*", text.strip()) if text else []
    return parts if len(parts) == count else None


def patch(files: list[list[str]]) -> list[list[str] | None]:
    """Patch the parts of each file. None stands for a file on which Coccinelle failed."""
    texts = [f"\n{SEPARATOR}\n".join(parts) + "\n" for parts in files]
    batches = [texts[at:at + BATCH] for at in range(0, len(texts), BATCH)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        patched = [text for batch in threads.map(patch_batch, batches) for text in batch]
    return [split(text, len(parts)) for text, parts in zip(patched, files)]
