import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import prose

from latechunk_assets.export import chunks, pinecone


@pytest.fixture
def indexed(site):
    site.set(chunker={"max_tokens": 32})
    site.write("a.md", f"# Tïtle\n\n{prose(0)}")
    site.write("b.txt", prose(1))
    site.update()
    return site


def test_pinecones_layout(indexed, tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "ROWS_IN_A_BATCH", 3)
    monkeypatch.setattr(pinecone, "BATCHES_IN_A_FILE", 2)
    folder = tmp_path / "import"
    written = indexed.json("export", "pinecone", folder, "--name", "contracts")["chunks"]
    assert [each.name for each in folder.iterdir()] == ["contracts"]
    assert {"0.parquet", "1.parquet"} <= {each.name for each in folder.glob("contracts/*")}
    table = pq.read_table(folder / "contracts")
    assert table.column_names == ["id", "values", "metadata"]
    assert table.schema.types == [pa.string(), pa.list_(pa.float32()), pa.string()]
    records = {record["id"]: record for record in table.to_pylist()}
    assert len(table) == len(records) == written
    for row in indexed.exported():
        record = records[row["chunk_id"]]
        metadata = json.loads(record["metadata"])
        assert None not in metadata.values()
        assert {"page": None, "page_end": None, "headings": [], "table_header": ""} | metadata | {
            "vector": record["values"]
        } == row


def test_a_namespaces_folder_is_never_written_over(indexed, tmp_path):
    theirs = tmp_path / "import/latechunk/0.parquet"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("theirs")
    assert "exists" in indexed.run("export", "pinecone", tmp_path / "import", status=1).stderr
    assert theirs.read_text() == "theirs"


def test_a_record_that_pinecone_would_refuse_leaves_no_files(indexed, tmp_path, monkeypatch):
    monkeypatch.setattr(pinecone, "MOST_METADATA_BYTES", 100)
    assert "40 KB" in indexed.run("export", "pinecone", tmp_path / "import", status=1).stderr
    assert not list(tmp_path.glob("import/*"))


def test_an_interrupted_export_leaves_the_earlier_file(indexed, tmp_path, monkeypatch):
    file = tmp_path / "out/chunks.parquet"
    file.parent.mkdir()
    indexed.run("export", file)
    before, batches = file.read_bytes(), chunks.Chunks.batches

    def interrupted(self):
        yield next(batches(self)).slice(0, 1)
        raise KeyboardInterrupt

    monkeypatch.setattr(chunks.Chunks, "batches", interrupted)
    indexed.run("export", file, status=1)
    assert list(file.parent.iterdir()) == [file]
    assert file.read_bytes() == before
