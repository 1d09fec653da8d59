"""Rich Text Format."""

import pytest

from latechunk_assets.documents.formats import rtf
from latechunk_assets.documents.limits import UnreadableFile

FONTS = r"{\fonttbl{\f0 Arial;}{\f1\fcharset2 Symbol;}{\f2\fcharset204 A;}{\f3\fcharset128 B;}}"


@pytest.fixture
def read(tmp_path):
    def read(body, opening=r"{\rtf1\ansi" + FONTS):
        (tmp_path / "a.rtf").write_bytes(f"{opening}{body}}}".encode())
        return rtf.read(tmp_path / "a.rtf", "id")

    return read


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (r"caf\'e9 \{x\} {\f2\'c4\'e0} {\f3\'93\'fa}", "café {x} Да 日"),
        (r"\u8364\'80 5 \u-10179?\u-8704?{\uc0\u233 x}", "€ 5 😀éx"),
        (r"10{\super 6} l, 10\up6 3\up0  m", "10^6 l, 10^3 m"),
        (r"50 {\f1 m}g", "50 µg"),
        (r'{\field{\*\fldinst SYMBOL 45 \\f "Symbol"}{\fldrslt}}20', "−20"),
        (r"a{\v hidden}{\deleted gone}{\*\unknown x}{\pict\bin2 }}}b", "ab"),
        (r"Brunel{\super\chftn}{\footnote\chftn Elder.}\par", "Brunel [1]\n\n[1] Elder."),
        (r"{\listtext 2.01\tab}Pay\par", "2.01 Pay"),
        (r"{\mmath{\*\moMath{\mf{\mnum{\mr 1}}{\mden{\mr 4}}}}{\mmathPict x}}", "1/4"),
        (r"{\field{\*\fldinst {\*\formfield{\fftype1\ffres25\ffdefres1}}}}", "☒"),
        (r"{\*\fldinst{\*\formfield{\fftype2\ffres1{\*\ffl A}{\*\ffl B}}}}", "B"),
        (r"{\header Kittiwake Ltd\par}Text", "Kittiwake Ltd\n\nText"),
    ],
)
def test_running_text_reads_as_it_is_shown(read, body, text):
    assert read(body).text == text


def test_fonts_listed_in_one_group(read):
    assert read(r"\f1 m", r"{\rtf1{\fonttbl\f0\fswiss Arial;\f1\ftech Symbol;}").text == "µ"


def test_headings_properties_and_cells_lined_up_by_their_edges(read):
    document = read(
        r"{\stylesheet{\s1 heading 1;}}{\info{\author Port Office}{\creatim\yr2024\mo3\dy1}}"
        r"\s1 Dues\par\pard\intbl"
        r"\trowd\cellx1000\cellx2000\cellx3000 Quay\cell Goods\cell Tonnes\cell\row"
        r"\trowd\clvmgf\cellx1001\cellx2000\cellx3000 East\cell Rope\cell 12\cell\row"
        r"\trowd\clvmrg\cellx1000\cellx2000\cellx3000\cell\cell 7\cell\row"
        r"\trowd\cellx1990\cellx3000 Total\cell 19\cell\row\pard End"
    )
    rows = ["East | Rope | 12", "East |  | 7", "Total |  | 19"]
    assert document.text.split("\n")[3:] == [*rows, "", "End"]
    assert document.tables[0].header == "Dues\nQuay | Goods | Tonnes"
    assert document.metadata == {"author": "Port Office", "created": "2024-03-01"}


@pytest.mark.parametrize(
    ("opening", "cause"),
    [("Text", "not an RTF"), (r"{\rtf1{", "half copied"), (r"{\rtf1" + "{" * 999, "nesting")],
    ids=["other", "cut", "deep"],
)
def test_bad_files(read, opening, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read("", opening)


def test_a_pasted_scan_is_reported(read):
    assert "only pictures" in read(r"{\*\shppict{\pict\pngblip 00}}").omissions[0]
