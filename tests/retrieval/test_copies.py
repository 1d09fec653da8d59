import pytest
from support import Site, prose

CLAUSE = "The zebra shall be fed at noon."
COPIES = [f"backup/{number:03}/a.txt" for number in range(120)]


@pytest.fixture(scope="module")
def drive(tmp_path_factory, tiny_model):
    site = Site(tmp_path_factory.mktemp("copies"), tiny_model)
    site.set(chunker={"max_tokens": 12})
    for name in ("a.txt", *COPIES):
        site.write(name, f"First contract of the harbour and the zoo.\n\n{CLAUSE}")
    site.write("b.txt", f"Second contract of the harbour and the zoo.\n\n{CLAUSE}")
    site.write("c.txt", f"{prose(0, 2)} A zebra.")
    site.update()
    return site


@pytest.mark.parametrize("mode", ["hybrid", "dense", "keyword"])
def test_copies_are_one_hit_and_a_shared_clause_is_two(drive, mode):
    hits = drive.search(CLAUSE, mode, k=100)
    assert {hit.doc_id for hit in hits} == {"a.txt", "b.txt", "c.txt"}
    copies = {hit.doc_id: list(hit.copies) for hit in hits if hit.text == CLAUSE}
    assert copies == {"a.txt": COPIES, "b.txt": []}


@pytest.mark.parametrize("mode", ["hybrid", "dense", "keyword"])
def test_only_copies_that_the_filter_allows_are_shown_or_named(drive, mode):
    hits = drive.search(CLAUSE, mode, paths=["backup/00[78]/"])
    assert {(hit.doc_id, *hit.copies) for hit in hits} == {tuple(COPIES[7:9])}


@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
def test_a_query_that_names_a_copy_gets_that_one(drive, mode):
    hit = drive.search("zebra in backup 042", mode)[0]
    assert (hit.doc_id, len(hit.copies), hit.copies[0]) == (COPIES[42], len(COPIES), "a.txt")
