"""Checks on the ZIP container of DOCX, PPTX and EPUB files, made before anything is unpacked."""

from pathlib import Path
from zipfile import BadZipFile, ZipFile

from latechunk_assets.documents.limits import (
    MAX_TEXT_LENGTH,
    MAX_UNPACKED_BYTES,
    UnreadableFile,
    enforce,
)

# Office wraps an encrypted file in the container of its old formats.
_OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_MARKUP = (".xml", ".rels", ".xhtml", ".html", ".htm", ".opf", ".ncx")


def check_archive(path: Path) -> None:
    with path.open("rb") as file:
        if file.read(4) == _OLD_OFFICE_SIGNATURE:
            raise UnreadableFile(
                "needs a password, or is in an old Office format; save a plain, current copy"
            )
        try:
            members = ZipFile(file).infolist()
        except BadZipFile:
            raise UnreadableFile(f"damaged, half copied or not a {path.suffix} file") from None
    if any(member.flag_bits & 1 for member in members):
        raise UnreadableFile("needs a password; save a copy without one")
    enforce(sum(member.file_size for member in members), MAX_UNPACKED_BYTES, "unpacked bytes")
    markup = sum(member.file_size for member in members if member.filename.endswith(_MARKUP))
    enforce(markup, MAX_TEXT_LENGTH, "unpacked bytes of markup")
