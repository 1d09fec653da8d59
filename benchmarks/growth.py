"""Time and memory of a first index, as the number of files grows tenfold, with a tiny model."""

import argparse
import sys
import tempfile
from pathlib import Path

from measuring import latechunk

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support import Site, prose, save_tiny_model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=100_000)
    documents, seconds = parser.parse_args().documents, []
    with tempfile.TemporaryDirectory() as folder:
        model = save_tiny_model(Path(folder, "model"))
        for count in (documents // 10, documents):
            site = Site(Path(folder, str(count)), model)
            site.set(state={"shards": 4})
            for number in range(count):
                site.write(f"{number // 1000}/{number}.txt", prose(number))
            run, again = latechunk(site.folder, "index"), latechunk(site.folder, "index")
            seconds.append(run.seconds)
            print(
                f"{count:,} documents, {run.reply['chunks']:,} chunks, "
                f"{run.reply['tokens_encoded']:,} tokens: {run.seconds:.0f} s, "
                f"{run.gigabytes:.2f} GB; with nothing changed, {again.seconds:.1f} s",
                flush=True,
            )
    print(f"Ratio {seconds[1] / seconds[0]:.1f}")


if __name__ == "__main__":
    main()
