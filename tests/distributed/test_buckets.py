import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import DATA, prose

from latechunk_assets.buckets import aws
from latechunk_assets.store.state import for_each

pytestmark = pytest.mark.distributed


@pytest.fixture
def downloads():
    keys = []

    def record(params, **_):
        keys.append(params["Key"].rpartition("/docs/")[2])

    aws().client.meta.events.register("provide-client-params.s3.GetObject", record)
    yield keys
    aws().client.meta.events.unregister("provide-client-params.s3.GetObject", record)


def test_a_project_in_a_bucket_works_as_one_in_a_folder(site, tmp_path, downloads, wait):
    names = ["a.txt", "sub folder/Ünï #1 100%?+.md", "c.txt", ".hidden/d.txt"]
    for number, name in enumerate(names):
        site.write(name, prose(number))
    site.write_rows("rows.jsonl", [{"_id": str(it), "text": prose(it)} for it in range(5)])
    site.upload("docs/empty folder/", b"")
    site.upload("docs-of-another/e.txt", b"Not ours.")
    assert site.json("index")["documents"]["added"] == 8

    site.write("a.txt", "Zebra.")
    site.remove("c.txt")
    downloads.clear()
    counts = site.json("index")["documents"]
    assert (counts["changed"], counts["removed"], downloads) == (1, 1, ["a.txt"])
    site.assert_equals_rebuild(tmp_path / "one machine")
    assert {path.name for path in site.state.iterdir()} <= {
        "dagster",
        "models",
        "format",
        ".gitignore",
    }

    reader = site.elsewhere(tmp_path / "reader")
    [hit] = reader.json("search", "zebra", "--mode=keyword")["hits"]
    assert reader.json("lineage", hit["chunk_id"])["document"]["doc_id"] == "a.txt"
    assert reader.json("sql", "SELECT count(*) AS n FROM documents") == [{"n": 7}]
    assert reader.json("status")["up_to_date"]
    reader.run("doctor")
    reader.run("rollback")
    assert not site.found("zebra")

    for _ in range(2):
        wait(site, days=2)
    state = site.project.state
    assert len({name.split("/")[1] for name in state.files("lancedb") if ".lance/" in name}) == 1
    assert site.found("zebra") == {"a.txt"}


def test_a_listing_of_several_pages_and_a_source_of_one_object(site):
    for_each(lambda name: site.upload(f"docs/{name}.jpg", b""), map(str, range(1_005)))
    site.write("z.md", (DATA / "documents/research/street-tree-watering.md").read_text())
    reply = site.json("index")
    assert (len(reply["skipped"]), reply["documents"]["added"]) == (1_005, 1)
    site.set(source={"path": site.settings["source"]["path"] + "/z.md"})
    assert site.json("status")["up_to_date"]


def test_two_publishers_race(site, tmp_path):
    other = site.elsewhere(tmp_path / "other")
    for turn in range(4):
        for number in range(6):
            site.write(f"{number}.txt", prose(10 * turn + number))
        with ThreadPoolExecutor() as threads:
            list(threads.map(lambda each: each.update(), (site, other)))
        assert site.project.generations.numbers() == list(range(1, turn + 2))
    site.write("last.txt", "Zebra.")
    assert [it.wait() for it in [site.start("index"), other.start("index")]] == [0, 0]
    site.assert_equals_rebuild(tmp_path / "one machine")
    site.run("doctor")


def test_a_reader_gets_a_folders_model_from_the_state(site, tmp_path, tiny_model):
    site.set(model={"name": str(shutil.copytree(tiny_model, tmp_path / "model"))})
    site.write("a.txt", "Zebra.")
    site.update()
    shutil.rmtree(tmp_path / "model")
    assert site.elsewhere(tmp_path / "reader").found("zebra", mode="dense") == {"a.txt"}


def test_credentials_come_from_a_profile_and_go_nowhere(site, s3, tmp_path):
    def index(secret):
        (tmp_path / "aws").write_text(
            f"[profile ours]\nendpoint_url = {s3.endpoint}\nregion = us-east-1\n"
            f"aws_access_key_id = {s3.access_key}\naws_secret_access_key = {secret}\n"
        )
        environment = {name: it for name, it in os.environ.items() if not name.startswith("AWS_")}
        environment |= {"AWS_CONFIG_FILE": str(tmp_path / "aws"), "AWS_PROFILE": "ours"}
        environment["AWS_EC2_METADATA_DISABLED"] = "true"
        process = site.start("index", env=environment, stderr=subprocess.PIPE, text=True)
        return process.communicate()[1], process.returncode

    site.write("a.txt", "Zebra.")
    output, status = index("a-wrong-secret")
    assert (status, len(output.splitlines())) == (1, 1)
    assert "SignatureDoesNotMatch" in output
    assert "a-wrong-secret" not in output
    assert index(s3.secret_key) == ("", 0)
    state = site.project.state
    stored = [state.read(name) for name in state.files("")]
    stored += [file.read_bytes() for file in site.state.rglob("*") if file.is_file()]
    assert not any(s3.secret_key.encode() in data for data in stored)


def test_wrong_addresses_are_named(site):
    assert "does not exist" in site.run("index", status=2).stderr
    site.write("a.txt", "Zebra.")
    site.set(state={"path": site.settings["source"]["path"]})
    assert "holds other files" in site.run("index", status=2).stderr
    site.set(state={"path": "here"}, source={"path": "s3://no-such-bucket/docs"})
    assert "NoSuchBucket" in site.run("index", status=1).stderr


def test_metadata_in_the_bucket_changes_without_a_download(site, downloads):
    site.write("acme/a.txt", "Zebra.")
    site.set(source={"metadata": f"s3://{site.bucket}/{site.prefix}/docs/about.csv"})
    for year in (2023, 2024):
        site.write("about.csv", f"path,year\nacme/,{year}")
        downloads.clear()
        site.run("index")
        [hit] = site.json("search", "zebra")["hits"]
        assert hit["metadata"].pop("modified")
        assert hit["metadata"] == {"type": "txt", "year": year}
    assert set(downloads) == {"about.csv"}
