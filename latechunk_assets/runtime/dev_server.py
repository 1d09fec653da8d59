"""What `latechunk ui` becomes: `dagster dev`, with the chores that only its owner can do."""

import json
import logging
import os
import sys
import threading
import time
import warnings
from contextlib import suppress
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import dagster as dg
from dagster._cli.dev import dev_command

from latechunk_assets.project import Project
from latechunk_assets.runtime.instance import open_instance
from latechunk_assets.runtime.run_history import forget_old_runs
from latechunk_assets.runtime.shape import Shape
from latechunk_assets.runtime.tags import POOLS

SECONDS_BETWEEN_READINGS = 2
SECONDS_BETWEEN_CLEANINGS = 600
SECONDS_TO_RELOAD = 180


def main(port: str) -> None:
    config_file = Path(os.environ["LATECHUNK_CONFIG"])
    with open_instance(Project.open(config_file)) as instance:
        # Dagster would set these limits only while it lets the first queued runs through.
        if instance.global_op_concurrency_default_limit:
            for pool in POOLS:
                instance.event_log_storage.initialize_concurrency_limit_to_default(pool)
    threading.Thread(target=_reload_on_change, args=(config_file, port), daemon=True).start()
    threading.Thread(target=_clean_regularly, daemon=True).start()
    warnings.filterwarnings("ignore", "Function `dev_command`")
    dev_command(["-m", "latechunk_assets.definitions", "--port", port, "--log-level", "warning"])


def _reload_on_change(config_file: Path, port: str) -> None:
    """So that a new schedule or export needs no restart."""
    loaded = Shape.at(config_file)
    while True:
        time.sleep(SECONDS_BETWEEN_READINGS)
        if (shape := Shape.at(config_file)) and shape != loaded:
            with suppress(OSError):  # The web server has yet to start.
                _reload(port)
                loaded = shape if Shape.at(config_file) == shape else None


def _reload(port: str) -> None:
    body = json.dumps({"query": "mutation { reloadWorkspace { __typename } }"}).encode()
    request = Request(
        f"http://127.0.0.1:{port}/graphql", body, {"Content-Type": "application/json"}
    )
    build_opener(ProxyHandler({})).open(request, timeout=SECONDS_TO_RELOAD).close()


def _clean_regularly() -> None:
    while True:
        time.sleep(SECONDS_BETWEEN_CLEANINGS)
        try:
            with dg.DagsterInstance.get() as instance:
                forget_old_runs(instance)
        except Exception:
            logging.getLogger("dagster").exception("Old runs could not be deleted.")


if __name__ == "__main__":
    main(sys.argv[1])
