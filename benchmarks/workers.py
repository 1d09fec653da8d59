"""One worker beside two, each on a core of its own, with real Redis, PostgreSQL and S3.

The servers and `latechunk index` share those cores. It needs Linux and `make programs`.
"""

import argparse
import json
import os
import sys
import tempfile
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from measuring import latechunk

from latechunk_assets.config import DEFAULT_MODEL

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
import services
from cluster import BucketSite, fresh_services, worker


def seconds_to_index(site: BucketSite, texts: list[str], cores: list[int]) -> float:
    for number, text in enumerate(texts):
        site.write(f"{number}.txt", text)
    with ExitStack() as workers:
        for core in cores:
            machine = site.elsewhere(site.folder / f"core {core}")
            workers.enter_context(worker(machine, prefix=["taskset", "-c", str(core)]))
        run = latechunk(site.folder, "index")
    print(f"{len(cores)} workers: {run.reply['tokens_encoded']:,} tokens in {run.seconds:.0f} s")
    return run.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="JSONL rows with text; each becomes an object")
    parser.add_argument("--documents", type=int, default=800)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    options = parser.parse_args()
    with options.corpus.open(encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in islice(lines, options.documents)]
    cores, seconds = sorted(os.sched_getaffinity(0)), []

    with services.s3() as s3, services.postgres() as postgres, services.redis() as redis:
        for count in (1, 2):
            os.environ.update(s3.environment | fresh_services(postgres, redis))
            with tempfile.TemporaryDirectory() as folder:
                site = BucketSite(Path(folder), options.model, s3.bucket)
                site.set(workers={"enabled": True}, model={"precision": "auto"})
                site.set(state={"shards": 4})
                seconds.append(seconds_to_index(site, texts, cores[:count]))
    print(f"Ratio {seconds[0] / seconds[1]:.2f}")


if __name__ == "__main__":
    main()
