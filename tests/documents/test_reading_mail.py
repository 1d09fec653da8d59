"""EML and Outlook messages, and their attachments."""

from email.message import EmailMessage

import pytest
from compressed_rtf import compress
from outlook_files import compound_file, folder

from latechunk_assets.documents.reading import UnreadableFile
from latechunk_assets.documents.sections import split_sections

DATE = "Fri, 01 Mar 2024 23:30:00 -0500"
HTML = "<p>Grüße<table><tr><th>Item<th>Cost<tr><td>Fuel<td>7</table>"
FILES = {
    "../rates.csv": b"Berth,Fee\nNine,12",
    "torn.pdf": b"%PDF-1.4 and no more",
    "notes.md": b"# Tides\nHigh at noon.",
    "photos.zip": b"PK",
}


def mail(subject="Hafengebühr", body="See the other version."):
    message = EmailMessage()
    message["Subject"] = subject
    message.set_content(body)
    return message


def as_eml():
    message = mail()
    message["From"], message["Date"] = "Jörg Lee <Jorg@example.org>", DATE
    message["To"], message["Bcc"] = '"Ito, Bo" <bo@example.org>', "secret@example.org"
    message.add_alternative(HTML, subtype="html", charset="iso-8859-1")
    for name, data in FILES.items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    message.add_attachment(mail("Earlier", "Berth nine"))
    return message.as_bytes()


def as_msg():
    earlier = folder({0x001A: "IPM.Note", 0x0037: "Earlier", 0x1000: "Berth nine"}, header=24)
    message = {
        0x0037: "Hafengebühr",
        0x007D: f"Date: {DATE}\r\n",
        0x1000: "See the other version.",
        0x0C1A: "Jörg Lee",
        0x0C1F: "/O=PORT/CN=JORG",
        0x5D01: "Jorg@example.org",
        0x1013: HTML.encode("latin-1"),
        0x3FDE: 28591,
    }
    recipients = [
        {0x0C15: 1, 0x3001: "Ito, Bo", 0x39FE: "bo@example.org"},
        {0x0C15: 3, 0x3003: "secret@example.org"},
    ]
    attachments = [*({0x3707: name, 0x3701: it} for name, it in FILES.items()), {0x3701: earlier}]
    return compound_file(folder(message, 32, recipients, attachments))


@pytest.mark.parametrize(("kind", "make"), [("eml", as_eml), ("msg", as_msg)])
def test_a_mail_with_attachments(read_one, kind, make):
    document = read_one(f"a.{kind}", make())
    assert document.title == "Hafengebühr"
    assert document.metadata == {
        "type": kind,
        "sender": "jorg@example.org",
        "sender_name": "Jörg Lee",
        "to": ["bo@example.org"],
        "date": "2024-03-01T23:30:00-05:00",
        "subject": "Hafengebühr",
    }
    sections = {it.headings: document.text[it.start : it.end] for it in split_sections(document)}
    assert sections.pop(()) == (
        "Subject: Hafengebühr\nFrom: Jörg Lee <Jorg@example.org>\nTo: Ito, Bo <bo@example.org>\n"
        "Date: 2024-03-01 23:30-05:00\n"
        "Attachments: ../rates.csv, torn.pdf, notes.md, photos.zip, Earlier\n\n"
        "Grüße\n\nItem | Cost\nFuel | 7\n\n"
    )
    assert {path: text.strip().rpartition("\n")[2] for path, text in sections.items()} == {
        ("Attachment: ../rates.csv",): "Nine | 12",
        ("Attachment: notes.md", "Tides"): "High at noon.",
        ("Attachment: Earlier",): "Berth nine",
    }
    tables = [document.text[it.start : it.end] for it in document.tables]
    assert tables == ["Item | Cost\nFuel | 7", "Berth | Fee\nNine | 12"]
    [omission] = document.omissions
    assert omission.startswith('attachment "torn.pdf": damaged')


def test_an_outlook_body_that_is_only_rich_text(read_one):
    message = {0x0039: 133537590000000000, 0x1009: compress(rb"{\rtf1\ansi Caf\'e9 at nine}")}
    document = read_one("a.msg", compound_file(folder(message, 32)))
    assert document.text.strip() == "Date: 2024-03-01 09:30+00:00\n\nCafé at nine"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
def test_a_mail_that_breaks_the_rules(read_one, encoding):
    text = (
        "Subject: Grüße\n  vom Kai\nFrom: Lee, Jörg <j@example.org>\n"
        "To: a@example.org; b@example.org\n"
        "Date: yesterday\nContent-Type: text/plain; charset=unheard-of; format=flowed\n\n"
        "Die Gebühr ist \nfällig."
    )
    document = read_one("a.eml", text.replace("\n", "\r\n").encode(encoding))
    assert document.text.endswith("\n\nDie Gebühr ist fällig.")
    assert (document.title, document.metadata["sender"]) == ("Grüße vom Kai", "j@example.org")
    assert document.metadata["to"] == ["a@example.org", "b@example.org"]


def test_what_cannot_be_read_in_a_mail_is_reported(read_one):
    sealed = "Subject: Pay\nContent-Type: application/pkcs7-mime\n\nMIAGCSqG"
    assert "encrypted" in read_one("a.eml", sealed).omissions[0]
    assert "cut short" in read_one("a.eml", as_eml()[:-200]).omissions[0]
    nested = mail()
    for _ in range(12):
        nested, inner = mail(), nested
        nested.add_attachment(inner)
    assert "10 levels deep" in read_one("a.eml", nested.as_bytes()).omissions[0]
    many = mail()
    for _ in range(201):
        many.add_attachment("text", filename="a.txt")
    assert "limit of 200" in read_one("a.eml", many.as_bytes()).omissions[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.eml", b"Just some words."), ("a.msg", as_msg()[:1500])],
    ids=["eml", "msg"],
)
def test_a_damaged_mail_is_refused(read_one, name, content):
    with pytest.raises(UnreadableFile, match="damaged"):
        read_one(name, content)
