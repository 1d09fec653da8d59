"""With a real model, since random weights know nothing of context."""

import pytest
from support import GRANITE, Site

from latechunk import Index

SUPPLIERS = ("Acme Tools", "Zenith Foods", "Borealis Freight")
CLAUSES = (
    "Each party bears its own costs of preparing and signing this document.",
    "Headings are for convenience only, and do not affect its meaning.",
    "The Supplier shall deliver all goods to the depot before noon on Fridays.",
    "The Supplier shall keep every record of the work secret for five years.",
    "Prices are fixed for twelve months, and then follow the rate of inflation.",
    "Any dispute shall be settled by the courts of England and Wales alone.",
    "The Supplier shall hold liability insurance of two million pounds at all times.",
)
RISKS = "We face many risks. Competition is intense, and demand for our products may fall."


@pytest.fixture(scope="module")
def contracts(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("contracts"), GRANITE)
    site.set(chunker={"max_tokens": 20})
    for number, name in enumerate(SUPPLIERS):
        opening = f'This agreement is made with {name} Ltd (the "Supplier").'
        site.write(f"contracts/{number}.txt", "\n\n".join([opening, *CLAUSES]))
    for number, name in enumerate(("COCACOLA_2017", "COCACOLA_2019", "BOEING_2019")):
        site.write(f"{name}_10K.txt", f"{RISKS} Part {number}.")
    site.update()
    return site


@pytest.mark.parametrize("rerank", [False, True])
@pytest.mark.parametrize("name", SUPPLIERS)
def test_a_name_at_the_top_finds_a_clause_far_below(contracts, name, rerank):
    hits = Index(contracts.folder).search(f"What insurance must {name} hold?", rerank=rerank)
    assert (hits[0].doc_id, hits[0].text) == (f"contracts/{SUPPLIERS.index(name)}.txt", CLAUSES[-1])
    assert not hits.weak


@pytest.mark.parametrize(
    ("query", "name"),
    [("Coca-Cola's risks in FY2019", "COCACOLA_2019"), ("What risks does Boeing face?", "BOEING")],
)
def test_a_files_name_is_context(contracts, query, name):
    assert Index(contracts.folder).search(query)[0].doc_id.startswith(name)


@pytest.mark.parametrize("mode", ["hybrid", "dense", "keyword"])
def test_a_question_about_something_else_is_weak(contracts, mode):
    assert Index(contracts.folder).search("What is the orbital period of Neptune?", mode=mode).weak


@pytest.mark.parametrize("rerank", [False, True])
def test_scores_compare_across_queries(contracts, rerank):
    queries = ["How long are prices fixed?", "What is the orbital period of Neptune?"]
    answered, unanswered = Index(contracts.folder).search_many(queries, rerank=rerank)
    assert 1 >= answered[0].score > unanswered[0].score + 0.15


def test_a_rename_changes_the_context_and_encodes_nothing(site):
    site.write("draft.txt", RISKS)
    site.update()
    (site.docs / "draft.txt").rename(site.docs / "okapi.txt")
    assert site.update() == 0
    assert site.found("okapi") == {"okapi.txt"}
