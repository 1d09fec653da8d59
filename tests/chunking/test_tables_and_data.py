"""Chunks of tables keep rows whole and carry a header. Embedded data is in no chunk."""

import base64
import hashlib
import random

import pytest

from latechunk_assets.chunking.chunkers import chunk_text
from latechunk_assets.chunking.embedded_data import without_data
from latechunk_assets.config import ChunkerSettings
from latechunk_assets.documents.builder import DocumentBuilder
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.sections import split_sections

BYTES = random.Random(0).randbytes(3000)
BLOB = base64.b64encode(BYTES).decode()


def chunks_of(document, tokenizer, strategy="sentence", limit=64):
    settings = ChunkerSettings(strategy=strategy, max_tokens=limit)
    sections = split_sections(document)
    chunks = chunk_text(document.text, sections, tokenizer, settings, document.tables)
    return [(document.text[chunk.start : chunk.end], chunk.table_header) for chunk in chunks]


@pytest.mark.parametrize("strategy", ["sentence", "fixed"])
@pytest.mark.parametrize("seed", range(5))
def test_rows_stay_whole_and_each_has_its_own_tables_header(tokenizer, strategy, seed):
    chance, builder = random.Random(seed), DocumentBuilder()
    for name in ("Boat", "Crane"):
        builder.add("It rained. " * chance.randrange(40))
        builder.add(f"{name} costs (in euros)")
        notes = ["", "It is red. It is round.", "word " * 30]
        rows = [[f"{name}{n}", chance.choice(notes), "7"] for n in range(chance.randrange(1, 90))]
        builder.add_table([[name, "Note", "2024"], *rows])
    builder.add("The end.")
    document = builder.build("doc")
    chunks = chunks_of(document, tokenizer, strategy)
    assert "".join("".join(text for text, _ in chunks).split()) == "".join(document.text.split())
    for text, header in chunks:
        assert tokenizer.count(text) <= 64
        rows = [line for line in text.split("\n") if "|" in line]
        assert bool(rows) == bool(header)
        for row in rows:
            name = row.split()[0].rstrip("0123456789")
            assert row.count("|") == 2
            assert header == f"{name} costs (in euros)\n{name} | Note | 2024"


def test_the_pieces_of_a_long_row_know_their_row_and_columns(tokenizer):
    builder = DocumentBuilder()
    names = [f"Month {number}" for number in range(300)]
    rows = [[port, *(f"v{number}" for number in range(300))] for port in ("Hull", "Leith")]
    builder.add_table([["Port", *names], *rows], header_rows=1)
    pieces = [it for it in chunks_of(builder.build("doc"), tokenizer) if it[0].startswith("v1")]
    assert {header.split("\n")[0] for _, header in pieces} == {"Port: Hull", "Port: Leith"}
    for text, header in pieces:
        values, columns = text.strip(" |").split(" | "), header.split("\n")[1].split(" | ")
        assert [f"Month {value[1:]}" for value in values] == columns[: len(values)]
        assert tokenizer.count(header) < 200


@pytest.mark.parametrize(
    "data",
    [
        f"![](data:image/png;base64,{BLOB})",
        "![](data:image/gif;base64,R0lGODlhAQABAAAAACw=)",
        f'<img src="data:image/png;base64,{BLOB}">',
        f"[image1]: <data:image/png;base64,{BLOB}>",
        f"![](data:image/png;base64,{base64.encodebytes(BYTES).decode().strip()})",
        f"![](data:image/svg+xml,{'%3Cpath%20d=M0' * 50})",
        base64.encodebytes(BYTES[:-1]).decode(),
        base64.encodebytes(BYTES).decode(),
        base64.urlsafe_b64encode(BYTES).decode(),
        BYTES.hex(),
    ],
    ids=range(10),
)
def test_embedded_data_is_in_no_chunk(tokenizer, data):
    document = Document("doc", f"Dredged in May.\n\n{data}\n\nPainted in June.")
    assert chunks_of(document, tokenizer) == [("Dredged in May.", ""), ("Painted in June.", "")]


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(hashlib.sha512(bytes(n)).hexdigest() for n in range(20)),
        "\n".join(base64.b64encode(hashlib.sha512(bytes(n)).digest()).decode() for n in range(20)),
        "\n".join(
            f"src/main/java/org/Harbour/Tides/Tables/V2/NorthernEstuary/Gauge{n}" for n in range(9)
        ),
        "GATTACA" * 200,
        "A URI begins data:image/png;base64, and goes on.",
    ],
    ids=["hex hashes", "base64 hashes", "paths", "gene", "mention"],
)
def test_what_people_search_for_is_not_data(text):
    assert without_data(text) == text
