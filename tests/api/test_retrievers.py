import asyncio
import importlib
import sys

import pytest
from support import prose

from latechunk import Index, UsageError


@pytest.fixture
def index(site):
    site.write("a.md", f"# Animals\n\n{prose(0, 8)}\n\nA zebra grazes.\n\n{prose(1, 8)}")
    site.write("b.txt", "A zebra crossing.")
    site.update()
    return Index(site.folder)


def test_langchain(index):
    from latechunk.langchain import LatechunkRetriever

    retriever, hits = LatechunkRetriever(index, k=2), index.search("zebra", k=2)
    documents = retriever.invoke("zebra")
    assert [(it.id, it.page_content, it.metadata["score"]) for it in documents] == [
        (hit.chunk_id, hit.text, hit.score) for hit in hits
    ]
    assert asyncio.run(retriever.ainvoke("zebra")) == documents
    wide = LatechunkRetriever(index, mode="keyword", neighbours=1)
    chain = wide | (lambda found: (found[0].metadata["citation"], found[0].page_content))
    citation, text = chain.invoke("grazes")
    assert citation == "a.md > Animals"
    assert all(chunk.text in text for chunk in index.read_around(wide.invoke("grazes")[0].id, 1))
    with pytest.raises(UsageError, match="k is 0"):
        LatechunkRetriever(index, k=0)


def test_llama_index(index):
    from llama_index.core.llms import MockLLM
    from llama_index.core.query_engine import RetrieverQueryEngine

    from latechunk.llama_index import LatechunkRetriever

    retriever, hits = LatechunkRetriever(index, k=2), index.search("zebra", k=2)
    for nodes in (retriever.retrieve("zebra"), asyncio.run(retriever.aretrieve("zebra"))):
        assert [(it.node_id, it.text, it.score, it.node.ref_doc_id) for it in nodes] == [
            (hit.chunk_id, hit.text, hit.score, hit.doc_id) for hit in hits
        ]
    # This model replies with its prompt.
    engine = RetrieverQueryEngine.from_args(LatechunkRetriever(index, mode="keyword"), MockLLM())
    prompt = str(engine.query("crossing"))
    assert "citation: b.txt\n\nA zebra crossing." in prompt
    assert "chunk_id" not in prompt


def test_both_carry_a_tables_header_and_what_the_reply_knows(site):
    from latechunk import langchain, llama_index

    rows = "".join(f"Depot {number},{number}00\n" for number in range(60))
    for name in ("stock.csv", "stock copy.csv"):
        site.write(name, f"Site,Tonnes\n{rows}Hull,7\n")
    site.update()
    index, options = Index(site.folder), {"mode": "keyword", "paths": ["*", "gone/"]}
    [document] = langchain.LatechunkRetriever(index, **options).invoke("Hull")
    [node] = llama_index.LatechunkRetriever(index, **options).retrieve("Hull")
    [hit] = hits = index.search("Hull", **options)
    assert "Tonnes" not in hit.text
    for text, metadata in ((document.page_content, document.metadata), (node.text, node.metadata)):
        assert text == f"{hit.table_header}\n{hit.text}"
        assert (metadata["weak"], metadata["copies"]) == (hits.weak, ["stock copy.csv"])
        assert metadata["notes"] == ["No file matches the path 'gone/'."]


@pytest.mark.parametrize(
    ("module", "needed", "extra"),
    [
        ("latechunk.langchain", "langchain_core.callbacks", "langchain"),
        ("latechunk.llama_index", "llama_index.core.retrievers", "llamaindex"),
    ],
)
def test_a_missing_extra_is_named(monkeypatch, module, needed, extra):
    monkeypatch.delitem(sys.modules, module, raising=False)
    monkeypatch.setitem(sys.modules, needed, None)
    with pytest.raises(ImportError, match=rf"\[{extra}\]"):
        importlib.import_module(module)
