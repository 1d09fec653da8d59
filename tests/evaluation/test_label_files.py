import pytest

from latechunk_assets.documents.document import Document
from latechunk_assets.errors import UsageError
from latechunk_assets.evaluation.labels import Span, label_files, load_labels, read_queries

TEXTS = {
    "contracts/acme.md": "Müller GmbH pays for\nshipping. The **“Fee”** is 1.5 percent.",
    "faq.txt": "The café is upstairs. The lift is broken.",
    "old/terms.md": "Old terms.",
    "new/terms.md": "New terms.",
    "630": "It was in 2024.",
    "report.pdf": "Sales rose.\n\nCosts fell. Sales rose.",
}
PAGE_STARTS = {"report.pdf": (0, 13, 13)}
CSV = (
    "question,document,quote\n"
    "Who pays?,contracts/acme.md,Müller GmbH pays for shipping\n"
    "Where is the café?,faq.txt,upstairs\n"
)
QUERIES = '{"_id": "1", "text": "When?"}\n{"_id": "2", "text": "Where?"}\n'
QRELS = "query-id\tcorpus-id\tscore\n1\t630\t2\n2\tfaq.txt\t1\n"
SPANS = "query-id\tcorpus-id\tstart\tend\n1\t630\t10\t14\n"
BEIR = {"queries.jsonl": QUERIES, "qrels/test.tsv": QRELS, "spans.tsv": SPANS}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def load(path):
    def read(doc_ids):
        return {it: Document(it, TEXTS[it], page_starts=PAGE_STARTS.get(it, ())) for it in doc_ids}

    return load_labels(path, TEXTS, read)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CSV, id="clean"),
        pytest.param(CSV.encode("utf-8-sig"), id="byte order mark"),
        pytest.param(CSV.encode("cp1252"), id="windows code page"),
        pytest.param(CSV.replace(",", "\t").encode("utf-16"), id="excel unicode text"),
        pytest.param(CSV.replace("\n", "\r\n"), id="crlf"),
        pytest.param(CSV.replace("\n", "\r"), id="cr"),
        pytest.param("sep=;\n" + CSV.replace(",", ";"), id="semicolons"),
        pytest.param("Our questions, March\n\n" + CSV, id="title"),
        pytest.param(CSV.replace("\n", "\n,,\n\n"), id="empty rows"),
        pytest.param(CSV + CSV, id="pasted twice"),
        pytest.param(CSV.replace("question,document", '"Question", DOCUMENT '), id="header"),
        pytest.param(CSV.replace("contracts/acme", ".\\Contracts\\ACME"), id="windows path"),
        pytest.param(CSV.replace("contracts/", ""), id="file name alone"),
        pytest.param(
            "\n".join(
                f"{n}," + ",".join(row.split(",")[::-1]) for n, row in enumerate(CSV.splitlines())
            ),
            id="other columns, in another order",
        ),
    ],
)
def test_a_csv_reads_the_same_however_it_was_saved(tmp_path, content):
    labels = load(write(tmp_path, {"Labels.CSV": content, "~$Labels.csv": b"\0"}))

    assert labels.queries == {"q1": "Who pays?", "q2": "Where is the café?"}
    assert labels.documents == {"q1": {"contracts/acme.md": 1}, "q2": {"faq.txt": 1}}
    assert labels.spans == {
        "q1": [Span("contracts/acme.md", 0, 29)],
        "q2": [Span("faq.txt", 12, 20)],
    }
    assert labels.problems == []


def test_rows_of_one_question_are_one_query_across_files(tmp_path):
    more = "question,document,quote\nwho  pays?,630,\nWhat is old?,old/terms.md,\n"
    labels = load(write(tmp_path, {"a.csv": CSV, "b.csv": more}))

    assert labels.documents["q1"] == {"contracts/acme.md": 1, "630": 1}
    assert labels.documents["q3"] == {"old/terms.md": 1}
    assert "q3" not in labels.spans


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Fee?,contracts/acme.md,is 15 percent", "the quote is not in 'contracts/acme.md'"),
        ("Fee?,gone.md,fee", "'gone.md' is not indexed"),
        ("Terms?,terms.md,", "may be 'new/terms.md' or 'old/terms.md'"),
        (",faq.txt,lift", "the question is empty"),
        ("Lift?,,lift", "the document is empty"),
        ("Well, where?,faq.txt,upstairs", "too many cells"),
    ],
)
def test_a_faulty_row_is_reported_and_the_rest_are_kept(tmp_path, row, cause):
    labels = load(write(tmp_path, {"a.csv": f"Title\n{CSV}\n{row}\n"}) / "a.csv")

    [problem] = labels.problems
    assert problem.startswith("a.csv row 6: ")
    assert cause in problem
    assert list(labels.queries) == ["q1", "q2"]


@pytest.mark.parametrize("header", ["question,document,page", "Question,File,Page no.,quote"])
def test_a_page_may_stand_for_a_quote(tmp_path, header):
    labels = load(write(tmp_path, {"a.csv": f"{header}\nA?,report.pdf,1\nA?,report.pdf,3.0\n"}))

    assert labels.spans == {"q1": [Span("report.pdf", 0, 13, 1), Span("report.pdf", 13, 36, 3)]}
    assert labels.problems == []


@pytest.mark.parametrize(
    ("row", "spans", "cause"),
    [
        ("report.pdf,0,", None, "from 1 to 3"),
        ("report.pdf,4,", None, "no page 4"),
        ("report.pdf,1-2,", None, "the page is '1-2'"),
        ("faq.txt,1,", None, "has no pages"),
        ("report.pdf,2,", [Span("report.pdf", 13, 13, 2)], "no text was read from page 2"),
        ("report.pdf,3,sales rose", [Span("report.pdf", 25, 35)], ""),
        ("report.pdf,iv,costs fell", [Span("report.pdf", 13, 23)], ""),
    ],
)
def test_a_page_is_checked_and_chooses_among_repeats_of_a_quote(tmp_path, row, spans, cause):
    rows = f"question,document,page,quote\nA?,{row}\nB?,630,,\n"
    labels = load(write(tmp_path, {"a.csv": rows}))

    assert labels.spans.get("q1") == spans
    assert [cause in problem for problem in labels.problems] == [True] * bool(cause)


def test_a_repeated_quote_labels_every_place_and_says_so(tmp_path):
    labels = load(write(tmp_path, {"a.csv": "question,document,quote\nWhat?,faq.txt,the\n"}))

    assert labels.spans["q1"] == [Span("faq.txt", 0, 3), Span("faq.txt", 22, 25)]
    assert "2 times" in labels.problems[0]


@pytest.mark.parametrize(
    "files",
    [
        pytest.param(BEIR, id="clean"),
        pytest.param({name.upper(): text for name, text in BEIR.items()}, id="upper-case names"),
        pytest.param(BEIR | {"qrels/test.tsv": QRELS.partition("\n")[2]}, id="no header"),
        pytest.param(BEIR | {"spans.tsv": SPANS.replace("\t14", "\t14.0")}, id="float"),
        pytest.param(BEIR | {"qrels/test.tsv": QRELS + "1\tgone\t0\n"}, id="judged irrelevant"),
        pytest.param(BEIR | {"queries.jsonl": QUERIES.replace('"_id": "1"', '"id": 1')}, id="id"),
        pytest.param(
            BEIR | {"queries.jsonl": QUERIES + '\n{"_id": 3, "text": "?"}'}, id="unlabelled"
        ),
    ],
)
def test_a_beir_folder_reads_the_same_however_it_was_saved(tmp_path, files):
    labels = load(write(tmp_path, files))

    assert labels.queries == {"1": "When?", "2": "Where?"}
    assert labels.documents == {"1": {"630": 2}, "2": {"faq.txt": 1}}
    assert labels.spans == {"1": [Span("630", 10, 14)]}
    assert labels.problems == []


def test_spans_alone_label_their_documents(tmp_path):
    labels = load(write(tmp_path, {"queries.jsonl": QUERIES, "spans.tsv": SPANS}))

    assert labels.queries == {"1": "When?"}
    assert labels.documents == {"1": {"630": 1}}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2\t630\t10\t99", "has 15 characters"),
        ("2\t630\t5\t5", "not a stretch of text"),
        ("2\t630\t2\t3", "not a stretch of text"),
        ("2\t630\t1\t1.000", "the end is '1.000'"),
        ("9\t630\t0\t2", "no query has the id '9'"),
    ],
)
def test_a_faulty_span_is_reported(tmp_path, row, cause):
    labels = load(write(tmp_path, BEIR | {"spans.tsv": SPANS + row}))

    [problem] = labels.problems
    assert problem.startswith("spans.tsv row 3: ")
    assert cause in problem
    assert list(labels.spans) == ["1"]


def test_an_empty_file_beside_good_ones_is_reported(tmp_path):
    labels = load(write(tmp_path, BEIR | {"spans.tsv": ""}))

    assert labels.problems == ["spans.tsv: it has no rows; fill it or remove it"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "No labels at .* question, document and quote"),
        ({"queries.jsonl": QUERIES}, "No labels at .* qrels/test.tsv"),
        ({"a.csv": "question,document,quote\nWho?,gone,\n"}, "No usable label .* row 2.*'gone'"),
        ({"a.csv": "question,document\nWho?,faq.txt\n"}, "no header with the columns"),
        ({"a.csv": CSV.replace(",Müller", ',"Müller')}, "row 2 cannot be read"),
        (BEIR | {"queries.jsonl": QUERIES * 2}, "id '1' on lines 1 and 3"),
        (BEIR | {"queries.jsonl": QUERIES + "{"}, "line 3 is not valid JSON"),
        (BEIR | {"queries.jsonl": "[1]"}, "line 1 is not a JSON object"),
        (BEIR | {"queries.jsonl": '{"text": "Who?"}'}, "line 1 has no _id"),
        (BEIR | {"queries.jsonl": '{"_id": 1, "text": null}'}, "line 1 has no text"),
    ],
)
def test_unusable_labels_are_refused_in_one_line(tmp_path, files, message):
    with pytest.raises(UsageError, match=message) as refusal:
        load(write(tmp_path, files))

    assert "\n" not in str(refusal.value)


def test_label_files_lists_only_what_would_be_read(tmp_path):
    write(tmp_path, BEIR | {"corpus.jsonl": "", "qrels/train.tsv": "", "notes.csv": ""})

    assert label_files(tmp_path) == [tmp_path / name for name in BEIR]
    assert label_files(tmp_path / "queries.jsonl") == label_files(tmp_path)
    assert label_files(tmp_path / "absent") == []


def test_queries_keep_their_order_and_their_text(tmp_path):
    write(tmp_path, {"q.jsonl": '{"_id": "b", "text": "one\u2028two"}\n{"_id": 0, "text": "x"}'})

    assert list(read_queries(tmp_path / "q.jsonl").items()) == [("b", "one\u2028two"), ("0", "x")]


def test_a_missing_queries_file_is_refused(tmp_path):
    with pytest.raises(UsageError, match=r"absent\.jsonl cannot be read"):
        read_queries(tmp_path / "absent.jsonl")
