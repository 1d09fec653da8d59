"""Runs a whole process, and measures its time and its peak memory."""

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
