import pytest

from latechunk_assets.documents.decoding import decode


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "café"),
        ("cp949", "공급자는 계약 체결 후 삼십 일 이내에 상품을 인도하여야 한다."),
        ("gb18030", "供应商应当在合同签订之后的三十天以内交付全部货物。"),
    ],
)
def test_windows_code_pages_are_told_apart(encoding, text):
    assert decode(text.encode(encoding)) == text
