import numpy as np
import pytest

from latechunk_assets.arrays import unit_length
from latechunk_assets.encoding.layouts.parties import find_parties, share_parties

CLAUSES = "\n\nThe Supplier shall deliver. We pay the Supplier. The Supplier may charge interest."


@pytest.mark.parametrize(
    ("introduction", "name"),
    [
        (
            'This is between Acme Tools Ltd, of 4 Mill Road, Leeds (the "Supplier"), and us.',
            "Acme Tools Ltd",
        ),
        ("We appoint Acme & Sons, Inc., hereinafter called the Supplier.", "Acme & Sons, Inc"),
        ("We appoint Northwind Traders (the Supplier).", "Northwind Traders"),
        ("We appoint Zenith (“Supplier”).", "Zenith"),
        ('"Supplier" means Northwind Traders.', "Northwind Traders"),
        ("**Supplier:** Northwind Traders", "Northwind Traders"),
    ],
)
def test_a_party_is_found_however_late_it_is_named(introduction, name):
    assert find_parties("A cover page.\n\n" * 100 + introduction + CLAUSES) == [name]


def test_a_mention_is_not_a_party():
    assert find_parties("Samples were read on the Odyssey (Bio Labs Inc)." + CLAUSES) == []


def test_the_chunk_that_spells_the_name_loses_its_head_start():
    topic, name, insurance, notice, preamble = np.eye(5, dtype=np.float32)
    chunks = unit_length(topic + np.array([preamble + name, insurance, notice]))
    question = 2 * name + insurance
    assert (chunks @ question).argmax() == 0
    assert (share_parties(chunks, name) @ question).argmax() == 1
