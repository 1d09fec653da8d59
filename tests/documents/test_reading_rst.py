"""reStructuredText."""

import pytest

from latechunk_assets.documents.formats import rst

GUIDE = """\
Harbour
=======

:Author: Port Office

Basin
-----

It holds 10\\ :sup:`6` litres [1]_, see :ref:`the plan <plan>`.

.. [1] Net.

.. versionadded:: 2

   It is *dredged*.

===== ======
Quay  Tonnes
===== ======
East  12
===== ======
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "a.rst").write_text(text)
        return rst.read(tmp_path / "a.rst", "id")

    return read


def test_a_file_written_for_sphinx(read):
    document = read(GUIDE)
    assert (document.title, document.metadata) == ("Harbour", {"author": "Port Office"})
    assert [heading.text for heading in document.headings if heading.text] == ["Harbour", "Basin"]
    assert "It holds 10^6 litres [1], see the plan.\n\n[1]\n\nNet." in document.text
    assert "It is dredged." in document.text
    assert document.tables[0].header.endswith("Quay | Tonnes")


@pytest.mark.parametrize(
    "directive",
    [
        "include:: {}",
        "literalinclude:: {}",
        "raw:: html\n   :file: {}",
        "csv-table::\n   :file: {}",
        "image:: {}\n   :loading: embed",
        "figure:: {}\n   :loading: embed",
    ],
)
def test_no_other_file_is_read(read, tmp_path, directive):
    (tmp_path / "other.svg").write_text("<svg><text>Kittiwake</text></svg>")
    text = read(f"Before\n\n.. {directive.format(tmp_path / 'other.svg')}\n\nAfter").text
    assert "Kittiwake" not in text
    assert text.endswith("After")
