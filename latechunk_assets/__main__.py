"""The `latechunk` program."""

import atexit
import gc

from latechunk_assets.cli import main


def run() -> None:
    # The libraries make millions of lasting objects. Going over them again and again as they are
    # imported, and once more on the way out, would take as long as the rest of a small update.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    main()


if __name__ == "__main__":
    run()
