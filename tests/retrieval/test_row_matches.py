from latechunk_assets.retrieval.candidates import Candidate
from latechunk_assets.retrieval.row_matches import RowMatches
from latechunk_assets.store.keywords import Terms, query_words


def test_a_row_counts_only_if_the_query_gives_its_whole_label():
    query, header = "total assets 2023", "Item | 2023 | 2024"
    texts = ["Total current assets | 5 | 6", "Total | 1 | 2\nTotal assets [1] | 7 | 8"]
    chunks = [Candidate(0, Terms.of(text), header, text) for text in texts]
    prose = Candidate(0, Terms.of(query), "", "")
    matches = RowMatches.of(query, query_words(query), [*chunks, prose])
    assert matches.in_label.tolist() == [[0, 0, 0], [1, 1, 0], [0, 0, 0]]
    assert matches.in_header.tolist() == [[0, 0, 1], [0, 0, 1], [0, 0, 0]]
