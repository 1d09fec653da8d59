import os
import tomllib
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from latechunk_assets.documents.bucket import wanted_keys
from latechunk_assets.documents.folder import list_folder
from latechunk_assets.documents.listing import Selection
from latechunk_assets.errors import UsageError


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("text")


def list_source(root, include=(), exclude=(), **options):
    return list_folder(root, Selection(include, exclude), **options)


def paths(root, **options):
    return [file.path for file in list_source(root, **options).files]


def test_files_are_listed_named_or_skipped(tmp_path):
    make(tmp_path, "b/Mon résumé.PDF", "a.txt", "photo.jpg", "README")
    make(tmp_path, ".hidden.txt", ".git/x.txt", "~$draft.docx", "Thumbs.db", "state/x.txt")
    os.mkfifo(tmp_path / "pipe.txt")
    listing = list_source(tmp_path, skip=[tmp_path / "state"])
    assert [file.path for file in listing.files] == ["a.txt", "b/Mon résumé.PDF"]
    assert listing.unsupported == ("README", "photo.jpg", "pipe.txt")
    assert not listing.unlisted


def test_patterns(tmp_path):
    make(tmp_path, "a.md", "B.MD", "c.txt", "d.jpg", "drafts/e.md", "x/drafts/f.md", "x/g.md")
    assert paths(tmp_path, include=["*.md"], exclude=["drafts/"]) == ["B.MD", "a.md", "x/g.md"]
    assert paths(tmp_path, include=["x/"], exclude=["*.md", "!g.md"]) == ["x/g.md"]
    assert not list_source(tmp_path, include=["*.md"]).unsupported


def test_label_files_are_not_documents(tmp_path):
    make(tmp_path, "corpus.jsonl", "queries.jsonl", "qrels/test.tsv", "faq/queries.jsonl")
    listing = list_source(tmp_path, skip=[tmp_path])
    assert [file.path for file in listing.files] == ["corpus.jsonl", "faq/queries.jsonl"]
    assert not listing.unsupported


def test_links(tmp_path):
    root = tmp_path / "source"
    make(tmp_path, "source/real/a.txt", "outside/b.txt")
    links = {
        "alias": "real",
        "real/loop": "..",
        "self.txt": "self.txt",
        "gone.txt": "nowhere.txt",
        "copy.txt": "real/a.txt",
        "away": "../outside",
        "away.txt": "../outside/b.txt",
    }
    for name, target in links.items():
        (root / name).symlink_to(target)
    assert paths(root) == ["copy.txt", "real/a.txt"]
    assert set(list_source(root).unsupported) == links.keys() - {"copy.txt"}
    followed = paths(root, follow_outside_links=True)
    assert followed == ["away.txt", "away/b.txt", "copy.txt", "real/a.txt"]


def test_a_single_file(tmp_path):
    make(tmp_path, "corpus.jsonl", "other.txt")
    assert paths(tmp_path / "corpus.jsonl") == ["corpus.jsonl"]


def test_the_stamp_follows_the_file(tmp_path):
    make(tmp_path, "a.txt")
    before = list_source(tmp_path)
    assert list_source(tmp_path) == before
    (tmp_path / "a.txt").write_text("other text")
    assert list_source(tmp_path) != before


def test_a_missing_source(tmp_path):
    with pytest.raises(UsageError, match="does not exist"):
        list_source(tmp_path / "nowhere")


def test_a_folder_that_cannot_be_listed(tmp_path, monkeypatch):
    make(tmp_path, "a.txt", "locked/b.txt")
    scandir = os.scandir

    def refusing(path):  # File modes would not stop the root user.
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert paths(tmp_path) == ["a.txt"]
    assert list_source(tmp_path).unlisted == {"locked": "cannot be listed: Permission denied"}
    with pytest.raises(UsageError, match="Permission denied"):
        list_source(tmp_path / "locked")


def test_a_name_that_is_not_utf8_is_reported(tmp_path):
    try:
        make(tmp_path, os.fsdecode(b"caf\xe9.txt"), os.fsdecode(b"caf\xe9.jpg"))
    except OSError:
        pytest.skip("This file system takes only UTF-8 names.")
    listing = list_source(tmp_path)
    assert not listing.files
    assert list(listing.unlisted) == ["caf\\xe9.txt"]
    assert listing.unsupported == ("caf\\xe9.jpg",)


NAMES = st.sampled_from(["a.md", "B.TXT", "c.jpg", ".d.md", "queries.jsonl", "spans.tsv"])
FOLDERS = st.lists(st.sampled_from(["x", "drafts", ".git", "qrels"]), max_size=2)
PATTERNS = st.lists(st.sampled_from(["*.md", "drafts/", "/x", "!a.md", "x/*.txt"]), max_size=2)


@given(st.lists(st.tuples(FOLDERS, NAMES), min_size=1, max_size=8), PATTERNS, PATTERNS)
def test_a_bucket_gives_the_files_that_a_folder_would(tmp_path_factory, files, include, exclude):
    root, keys = tmp_path_factory.mktemp("source"), {"/".join([*it, name]) for it, name in files}
    make(root, *keys)
    listing = list_source(root, include, exclude)
    expected = sorted([*(file.path for file in listing.files), *listing.unsupported])
    assert wanted_keys(keys, Selection(include, exclude)) == expected


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("Gehälter/", unicodedata.normalize("NFD", "Gehälter/a.txt")),
        (unicodedata.normalize("NFD", "GEHÄLTER/"), "Gehälter/a.txt"),
        ("ΟΔΟΣ*", "οδοσήμανση.txt"),
        (r"hr\private", "hr/private/a.txt"),
        (".\\hr\\private\\", "hr/private/a.txt"),
        (r"hr\*.txt", "hr/a.txt"),
        (tomllib.loads(r'it = "hr\reports\temp"')["it"], "hr/reports/temp/a.txt"),
        (r"\[old\] a.txt", "[old] a.txt"),
        ("[old] a.txt", "[old] a.txt"),
        ("#recycle/", "#recycle/a.txt"),
        (" hr/ ", "hr/a.txt"),
    ],
)
def test_an_exclusion_holds_however_it_is_typed(tmp_path, pattern, path):
    make(tmp_path, path, "public/b.txt")
    listing = list_source(tmp_path, exclude=[pattern])
    assert [file.path for file in listing.files] == ["public/b.txt"]
    assert not listing.unmatched
    assert wanted_keys([path, "public/b.txt"], Selection([], [pattern])) == ["public/b.txt"]


def test_a_pattern_that_matches_nothing_is_named(tmp_path):
    make(tmp_path, "a.md", "hr/private/b.md", "old/2020/c.md", ".git/d.md")
    exclude = ["hr/privat", "old/", "old/2020", ".git/", "!a.md"]
    assert list_source(tmp_path, ["*.md", "*.pfd"], exclude).unmatched == (
        'The pattern "*.pfd" in source.include matches nothing.',
        'The pattern "hr/privat" in source.exclude matches nothing.',
    )


def test_an_image_is_read_only_if_a_pattern_names_its_type(tmp_path):
    make(tmp_path, "scans/a.PNG", "scans/b.jpg", "scans/c.txt")
    assert paths(tmp_path) == paths(tmp_path, include=["scans/"]) == ["scans/c.txt"]
    assert paths(tmp_path, include=["scans/*", "*.png"]) == ["scans/a.PNG", "scans/c.txt"]
