"""Checks on the ZIP container of office files and e-books."""

from pathlib import Path
from zipfile import BadZipFile, ZipFile

from latechunk_assets.documents.builder import DocumentBuilder
from latechunk_assets.documents.limits import (
    MAX_TEXT_LENGTH,
    MAX_UNPACKED_BYTES,
    UnreadableFile,
    enforce,
)

ONLY_PICTURES = "holds only pictures; save it as a PDF to have it read by OCR"
# Office wraps an encrypted file in the container of its old formats.
_OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_MARKUP = (".xml", ".rels", ".xhtml", ".html", ".htm", ".opf", ".ncx", ".css")
_PICTURES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".gif", ".bmp", ".emf", ".wmf")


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


def note_pictures_only(builder: DocumentBuilder, archive: ZipFile) -> None:
    """A file of pasted scans must not pass for an empty one."""
    names = (name.lower() for name in archive.namelist())
    if not builder.length and any(it.endswith(_PICTURES) and "thumbnail" not in it for it in names):
        builder.omissions.append(ONLY_PICTURES)
