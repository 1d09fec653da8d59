"""A store that the settings name follows the index."""

from contextlib import closing

from qdrant_client import QdrantClient

SENSOR = "keep_exports_current"


def exported(folder):
    with closing(QdrantClient(path=str(folder))) as client:
        return {point.payload["doc_id"] for point in client.scroll("latechunk")[0]}


def test_qdrant_follows_updates_deletions_and_rollbacks(site, daemon):
    site.set(export={"qdrant": "copy"})
    site.run("index")
    assert exported(site.folder / "copy") == {"a.txt"}
    assert not daemon.tick(SENSOR)

    (site.docs / "a.txt").rename(site.docs / "b.txt")
    daemon.settle()
    assert len(daemon.settle(SENSOR)) == 1
    assert exported(site.folder / "copy") == {"b.txt"}

    site.run("rollback")
    daemon.settle(SENSOR)
    assert exported(site.folder / "copy") == {"a.txt"}


def test_secrets_come_from_the_environment_and_are_never_recorded(site, monkeypatch):
    site.write("a.txt", "Zebra.")
    site.set(export={"qdrant": "https://me:sesame@localhost"})
    assert "sesame" not in site.run("index", status=2).stderr

    site.set(export={"qdrant": "$COPY"})
    assert "COPY, which is not set" in site.run("index", status=1).stderr
    assert site.found("zebra") == {"a.txt"}
    monkeypatch.setenv("COPY", str(site.folder / "sesame"))
    site.run("index")
    assert exported(site.folder / "sesame") == {"a.txt"}
    assert not any(b"sesame" in it.read_bytes() for it in site.state.rglob("*") if it.is_file())
