import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from latechunk_assets.evaluation.quotes import QuoteFinder


@pytest.mark.parametrize(
    ("text", "quote", "found"),
    [
        ("😀 The buyer’s “Fee”\n  is due.", 'THE BUYER\'S "fee" is', ["The buyer’s “Fee”\n  is"]),
        ("a **ﬁnal** pay-\nment", "final payment", ["ﬁnal** pay-\nment"]),
        ("Große Cafe\u0301s", "GROSSE CAFÉS", ["Große Cafe\u0301s"]),
        ("黑豹队只丢了３０８分。", "丢了 308 分", ["丢了３０８分"]),
        ("1308 or 308", "308", ["308"]),
        ("a fee of 1.5%", "15%", []),
        ("Well...", "...", []),
    ],
)
def test_quotes_match_in_spite_of_how_they_were_typed(text, quote, found):
    assert [text[start:end] for start, end in QuoteFinder(text).find(quote)] == found


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(), st.text(), st.text())
def test_a_copied_quote_is_found_at_its_offsets(before, middle, after):
    quote = f"qz{middle}jx"

    places = QuoteFinder(f"{before} {quote} {after}").find(quote)

    assert (len(before) + 1, len(before) + 1 + len(quote)) in places
