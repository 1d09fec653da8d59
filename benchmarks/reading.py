"""How fast files become chunks, and whether the cost grows in step with their size.

    python benchmarks/reading.py PATH

PATH is a folder of documents, or one. Each case runs in a fresh process. Seconds are processor
time, the parser's worker and its start included; memory is the sum of both processes' peaks.
"""

import argparse
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from latechunk_assets.chunking.chunkers import chunk_text
from latechunk_assets.config import DEFAULT_MODEL, ChunkerSettings
from latechunk_assets.documents.folder import list_folder
from latechunk_assets.documents.listing import Selection
from latechunk_assets.documents.reading import FileReader, UnreadableFile
from latechunk_assets.documents.sections import split_sections
from latechunk_assets.encoding.models.model_files import hub_model_folder, load_tokenizer

SENTENCE = "Clause {} says that the supplier delivers the goods within thirty days. "
PROCESSES = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
RSS_UNITS_PER_MB = 1e6 if sys.platform == "darwin" else 1e3


def measure(paths: list[Path]) -> str:
    pages = characters = chunks = 0
    tokenizer = load_tokenizer(hub_model_folder(DEFAULT_MODEL, None, weights=False))
    started = processor_seconds()
    with FileReader() as reader:
        for path in paths:
            try:
                for document in reader.read(path, path.name):
                    pages += len(document.page_starts)
                    characters += len(document.text)
                    sections = split_sections(document)
                    chunks += len(chunk_text(document.text, sections, tokenizer, ChunkerSettings()))
            except UnreadableFile as error:
                print(f"{path}: {error}", file=sys.stderr)
    seconds = processor_seconds() - started
    memory = sum(resource.getrusage(who).ru_maxrss for who in PROCESSES) / RSS_UNITS_PER_MB
    rate = f"{pages / seconds:.0f}" if pages else ""
    return f"{pages:,} | {characters:,} | {chunks:,} | {seconds:.2f} | {rate} | {memory:.0f}"


def processor_seconds() -> float:
    return sum(usage.ru_utime + usage.ru_stime for usage in map(resource.getrusage, PROCESSES))


def repeated_pdf(source: Path, times: int, folder: Path) -> Path:
    import pypdfium2 as pdfium

    path = folder / f"{times}.pdf"
    with pdfium.PdfDocument(source) as original, pdfium.PdfDocument.new() as copy:
        for _ in range(times):
            copy.import_pages(original)
        copy.save(path)
    return path


def one_line(megabytes: int, folder: Path) -> Path:
    path = folder / f"{megabytes}.txt"
    with path.open("w") as file:
        file.writelines(map(SENTENCE.format, range(megabytes * 1_000_000 // len(SENTENCE))))
        file.truncate(megabytes * 1_000_000)
    return path


def cases(source: Path, scratch: Path) -> dict[str, list[Path]]:
    folder = source if source.is_dir() else source.parent
    files = [folder / file.path for file in list_folder(source, Selection((), ())).files]
    found = {f"All {len(files)} files": files}
    if pdfs := [path for path in files if path.suffix.lower() == ".pdf"]:
        found[f"The {len(pdfs)} PDFs"] = pdfs
        largest = max(pdfs, key=lambda path: path.stat().st_size)
        for times in (1, 10):
            found[f"Largest PDF × {times}"] = [repeated_pdf(largest, times, scratch)]
    for megabytes in (2, 20):
        found[f"One line of {megabytes} MB"] = [one_line(megabytes, scratch)]
    return found


def in_fresh_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path", type=Path, help="a folder of documents, or one")
    source = parser.parse_args().path
    print("| Case | Pages | Characters | Chunks | Seconds | Pages a second | Peak MB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        # A child starts with its parent's peak memory, so the inputs are made elsewhere too.
        for name, paths in in_fresh_process(cases, source, Path(scratch)).items():
            print(f"| {name} | {in_fresh_process(measure, paths)} |", flush=True)


if __name__ == "__main__":
    main()
