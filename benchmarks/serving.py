"""`latechunk serve` over loopback, on a project that has been indexed.

`latency` times one client. `reindex` counts the errors of eight, while `latechunk index` publishes
whatever is pending: first change a document, the chunker or the model.
"""

import argparse
import json
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import httpx
import numpy as np

from latechunk_assets.evaluation.labels import read_queries

LATECHUNK = [sys.executable, "-m", "latechunk_assets"]
CLIENTS = 8
WARM_UP = 5


@contextmanager
def serving(project: Path) -> Iterator[httpx.Client]:
    command = [*LATECHUNK, "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=project, stderr=subprocess.PIPE, text=True) as server:
        try:
            for line in server.stderr:
                if line.startswith("Search at "):
                    break
                print(line, end="", file=sys.stderr)
            else:
                sys.exit("The server did not start.")
            threading.Thread(target=sys.stderr.writelines, args=[server.stderr]).start()
            url = line.split()[2].rstrip(".")
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                yield client
        finally:
            server.terminate()
            server.wait()


def timed_search(client: httpx.Client, **parameters: str) -> float:
    """Milliseconds, or NaN for an error."""
    started = time.perf_counter()
    try:
        client.get("/api/search", params=parameters).raise_for_status()
    except httpx.HTTPError:
        return np.nan
    return 1000 * (time.perf_counter() - started)


def report(name: str, times: list[float]) -> None:
    median, p95, slowest = np.nanpercentile(times, [50, 95, 100])
    print(
        f"{name:8} {len(times):5} requests, {np.isnan(times).sum()} errors, "
        f"median {median:.1f} ms, p95 {p95:.1f} ms, slowest {slowest:.1f} ms"
    )


def latency(client: httpx.Client, queries: list[str], requests: int) -> None:
    for mode in ("hybrid", "dense", "keyword"):
        asked = islice(cycle(queries), WARM_UP + requests)
        report(mode, [timed_search(client, q=query, mode=mode) for query in asked][WARM_UP:])


def reindex(client: httpx.Client, queries: list[str], project: Path) -> None:
    done = threading.Event()

    def keep_searching(first: int) -> list[float]:
        asked, times = islice(cycle(queries), first, None), []
        while not done.is_set():
            times.append(timed_search(client, q=next(asked)))
        return times

    def served() -> int:
        return client.get("/health").json()["generation"]

    before = served()
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = pool.map(keep_searching, range(CLIENTS))
        try:
            printed = subprocess.check_output([*LATECHUNK, "index", "--json"], cwd=project)
            after, published = json.loads(printed)["generation"], time.perf_counter()
            while served() != after:
                time.sleep(0.05)
            lag = time.perf_counter() - published
            time.sleep(2)
        finally:
            done.set()
    if after == before:
        sys.exit("Nothing was pending. Change a document or a setting first.")
    print(f"Generation {before} to {after}, served {lag:.1f} s after `index` ended")
    report("8 clients", [each for times in clients for each in times])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["latency", "reindex"])
    parser.add_argument("project", type=Path)
    parser.add_argument("queries", type=Path, help="JSONL rows of _id and text")
    parser.add_argument("--requests", type=int, default=200, help="for each mode")
    options = parser.parse_args()
    queries = list(read_queries(options.queries).values())
    with serving(options.project) as client:
        print(client.get("/api/status").json())
        if options.what == "latency":
            latency(client, queries, options.requests)
        else:
            reindex(client, queries, options.project)


if __name__ == "__main__":
    main()
