"""Readers that users install, and what happens when one misbehaves."""

import os
import subprocess
import sys
from email.message import EmailMessage
from pkgutil import resolve_name

import pytest

from latechunk_assets.documents.reading import (
    FileReader,
    UnreadableFile,
    holds_many,
    reader_version,
)
from latechunk_assets.documents.registry import readers

PLUGIN = """
import os, signal, time
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.slow_work import kept_folder, report_progress

def read(path, doc_id):
    order = path.read_text()
    print("noise on standard output", flush=True)
    if order == "hang":
        time.sleep(60)
    if order == "slow":
        for page in range(4):
            time.sleep(0.5)
            report_progress(page + 1, 4)
        return Document(doc_id, kept_folder().name)
    if order == "crash":
        os._exit(3)
    if order == "be killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if order == "raise":
        raise ValueError("two\\nlines")
    return Document(doc_id, str(os.getpid()))
"""


@pytest.fixture
def read(tmp_path, monkeypatch):
    (tmp_path / "moody_reader.py").write_text(PLUGIN)
    info = tmp_path / "moody-2.5.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: moody\nVersion: 2.5\n")
    (info / "entry_points.txt").write_text("[latechunk.readers]\nmoody = moody_reader:read\n")
    monkeypatch.syspath_prepend(tmp_path)
    readers.cache_clear()
    with FileReader(seconds_per_file=1.5) as reader:

        def read(order):
            (tmp_path / "file.MOODY").write_text(order)
            return next(reader.read(tmp_path / "file.MOODY", "id", keep=tmp_path / "kept")).text

        yield read
    readers.cache_clear()


def test_an_installed_reader_runs_in_one_reused_worker(read):
    assert read("fine") == read("fine") != str(os.getpid())
    assert "2.5" in reader_version("a.moody")


def test_a_reader_that_makes_progress_gets_more_time(read):
    assert read("slow") == "kept"


@pytest.mark.parametrize(
    ("order", "cause"),
    [
        ("hang", "within 1.5 seconds"),
        ("crash", "crashed"),
        ("be killed", "^cannot be opened"),
        ("raise", "ValueError: two lines"),
    ],
)
def test_a_failure_costs_one_file(read, order, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read(order)
    assert read("fine").isdigit()


def test_a_script_without_a_main_guard_runs_once_and_imports_no_parser(tmp_path):
    (tmp_path / "page.html").write_text("<p>Hello")
    (tmp_path / "script.py").write_text(
        "import sys, pathlib\n"
        "from latechunk_assets.documents.reading import FileReader\n"
        "with FileReader() as reader:\n"
        "    [document] = reader.read(pathlib.Path('page.html'), 'id')\n"
        "print(document.text, 'selectolax' in sys.modules)\n"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    output = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, env=environment)
    assert output == b"Hello False\n"


def test_a_missing_or_huge_file_is_refused(tmp_path):
    with (tmp_path / "huge.pdf").open("wb") as file:
        file.truncate(1_000_000_001)
    with FileReader() as reader:
        with pytest.raises(UnreadableFile, match="over the limit of 1,000,000,000"):
            list(reader.read(tmp_path / "huge.pdf", "id"))
        with pytest.raises(UnreadableFile, match="No such file"):
            list(reader.read(tmp_path / "gone.txt", "id"))


def test_only_jsonl_holds_many():
    assert holds_many("data/Corpus.JSONL")
    assert not holds_many("notes.md")


@pytest.mark.parametrize(
    ("name", "module"),
    [
        ("Document", "document"),
        ("DocumentBuilder", "builder"),
        ("read_text", "decoding"),
        ("UnreadableFile", "reading"),
    ],
)
def test_readers_may_import_from_either_package(name, module):
    inner = resolve_name(f"latechunk_assets.documents.{module}:{name}")
    assert resolve_name(f"latechunk.readers:{name}") is inner


def test_an_attachment_that_crashes_its_parser_costs_only_itself(read, tmp_path):
    mail = EmailMessage()
    mail.set_content("Berth nine")
    mail.add_attachment(b"crash", "application", "x-moody", filename="a.moody")
    mail.add_attachment("High at noon", filename="b.md")
    (tmp_path / "a.eml").write_bytes(mail.as_bytes())
    with FileReader() as reader:
        [document] = reader.read(tmp_path / "a.eml", "a.eml")
    assert document.text.endswith("Berth nine\n\nAttachment: b.md\n\nHigh at noon\n")
    assert document.omissions == ('attachment "a.moody": its parser crashed (status 3)',)
