"""How long after the start of a first `index` the default search answers, on a folder of PDFs."""

import argparse
import json
import resource
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import latechunk

from latechunk_assets.project import Project


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--query", default="total revenue")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder, "latechunk.toml")
        settings.write_text(f"source.path = {json.dumps(str(options.source.resolve()))}")
        generations, started = Project.open(settings).generations, time.perf_counter()
        command = [sys.executable, "-m", "latechunk_assets", "index"]
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as index:
            try:
                while not generations.previews.get():
                    if index.poll() is not None:
                        sys.exit("The index ended first. Give it more documents.")
                    time.sleep(0.5)
                reply = latechunk(Path(folder), "search", options.query).reply
                seconds = time.perf_counter() - started
            finally:
                index.send_signal(signal.SIGINT)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{len(reply['hits'])} hits after {seconds:.0f} s. {reply['notes'][0]}")
    print(f"Processor time, with the encoding until then: {used.ru_utime + used.ru_stime:.0f} s")


if __name__ == "__main__":
    main()
