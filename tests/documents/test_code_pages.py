"""Text in a code page is read rightly, and broken UTF-8 is not taken for one."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from latechunk_assets.documents.decoding import decode
from latechunk_assets.documents.reading import FileReader, UnreadableFile

SAMPLES = [
    ("cp1252", "Il porto è già chiuso, ma la modalità 11×15 non è più in uso."),
    ("cp1252", "La seqüència no és vàlida: el màxim és de trenta caràcters."),
    ("cp1252", "Le fournisseur doit livrer la marchandise à bon port, dès réception du chèque."),
    ("cp1250", "Dostawca zobowiązuje się dostarczyć towar w ciągu trzydziestu dni."),
    ("cp1250", "Dodavatel je povinen dodat zboží do třiceti dnů od uzavření smlouvy."),
    ("cp1251", "Поставщик обязан доставить товар в течение тридцати дней."),
    ("cp1253", "Ο προμηθευτής οφείλει να παραδώσει τα εμπορεύματα εντός τριάντα ημερών."),
    ("cp1254", "Tedarikçi, sözleşmenin imzalanmasından sonra malları teslim etmek zorundadır."),
    ("cp932", "供給者は契約の締結から三十日以内に商品を引き渡さなければならない。"),
    ("big5", "供應商應當在合約簽訂之後的三十天以內交付全部貨物。"),
    ("cp949", "공급자는 계약 체결 후 삼십 일 이내에 상품을 인도하여야 한다."),
    ("gb18030", "供应商应当在合同签订之后的三十天以内交付全部货物。"),
]


@pytest.mark.parametrize("opening", ["", "A page of plain English.\n" * 20_000], ids=["", "late"])
@pytest.mark.parametrize(("encoding", "text"), SAMPLES, ids=[name for name, _ in SAMPLES])
def test_windows_code_pages_are_told_apart(encoding, text, opening):
    assert decode((opening + text).encode(encoding)).removeprefix(opening) == text


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [
        ("windows-1251", "cp1251", "Да"),
        ("ISO-8859-1", "cp1252", "5 €"),
        ("Shift_JIS", "cp932", "①"),
        ("ISO-2022-JP", "iso2022_jp", "日本語"),
        ("ISO-8859-1", "utf-8", "Größe"),
        ("utf-8", "cp1252", "Größe"),
        ("unknown", "cp1252", "Größe"),
    ],
)
def test_a_declared_charset_settles_what_is_in_doubt(label, encoding, text):
    assert decode(text.encode(encoding), [label]) == text


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.sampled_from([text for _, text in SAMPLES]), st.integers(0, 80), st.integers(128, 255))
def test_utf8_with_a_stray_byte_is_refused(text, place, byte):
    with pytest.raises(UnicodeDecodeError) as error:
        decode(text[:place].encode() + bytes([byte]) + text[place:].encode())
    assert error.value.start == len(text[:place].encode())


def test_the_refusal_gives_the_place(tmp_path):
    (tmp_path / "a.txt").write_bytes("Café\n".encode() + "“pasted”".encode("cp1252"))
    with pytest.raises(UnreadableFile, match=r"0x93 on line 2 \(offset 6\)"):
        list(FileReader().read(tmp_path / "a.txt", "a.txt"))
