# SPDX-License-Identifier: GPL-2.0-only
"""Apply the semantic patch to texts."""

import os
import resource
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PATCH = Path(__file__).parent.parent / "wqpool.cocci"
MACROS = PATCH.with_name("macros.h")
# Starting Coccinelle costs as much as patching several files.
BATCH = 40
CPU_SECONDS = 120


def patch_batch(texts: list[str]) -> list[str | None]:
    with tempfile.TemporaryDirectory() as directory:
        files = [Path(directory, f"{number}.c") for number in range(len(texts))]
        for file, text in zip(files, texts):
            file.write_bytes(text.encode("latin-1"))
        with subprocess.Popen(
                ["spatch", "--sp-file", PATCH, "--macro-file", MACROS, "--iso-file", os.devnull,
                 "--no-includes", "--noif0-passing", "--max-width", "100", "--very-quiet",
                 "--no-show-diff", "--in-place", "--dir", directory],
                stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            # Coccinelle's own limit is on the clock, and would depend on the machine's load.
            resource.prlimit(process.pid, resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
        if not process.returncode:
            return [file.read_bytes().decode("latin-1") for file in files]
    return [None] if len(texts) == 1 else [patch_batch([text])[0] for text in texts]


def patch(texts: list[str]) -> list[str | None]:
    """The patched texts, with None for each on which Coccinelle failed."""
    batches = [texts[at:at + BATCH] for at in range(0, len(texts), BATCH)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        return [text for batch in threads.map(patch_batch, batches) for text in batch]
