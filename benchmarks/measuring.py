"""What benchmarks share: a corpus, and a whole process's time and peak memory."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Run:
    reply: dict
    seconds: float
    gigabytes: float


def measure(command: list, folder: Path | None = None) -> Run:
    """The command's last line of output must be JSON."""
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), cwd=folder, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    seconds = time.perf_counter() - started
    return Run(json.loads(output.splitlines()[-1]), seconds, usage.ru_maxrss * 1024 / 1e9)


def latechunk(project: Path, *arguments: str) -> Run:
    return measure([sys.executable, "-m", "latechunk_assets", *arguments, "--json"], project)


def read_corpus(path: Path) -> list[dict]:
    """A JSONL file with `text`, or a folder of text files."""
    if path.is_dir():
        files = sorted([*path.rglob("*.md"), *path.rglob("*.txt")])
        return [{"_id": it.name, "text": it.read_text(encoding="utf-8")} for it in files]
    with path.open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))
