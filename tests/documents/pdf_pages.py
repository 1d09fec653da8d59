"""Draws the pages that the PDF tests read."""

from reportlab.pdfgen.canvas import Canvas

from latechunk_assets.documents.formats import pdf

LEFT = [
    "The river rose through the night and",
    "covered the lower fields, where the",
    "barley had only just been sown by a",
    "farmer who had come that spring and",
    "knew nothing of the floods that the",
]
RIGHT = [
    "valley gets in most years, or of the",
    "marks cut in the wall of the old mill",
    "to show how high the water came in",
    "each of the winters that the miller",
    "and his father could still remember.",
]
PROSE = " ".join(LEFT + RIGHT)
BOLD = "Helvetica-Bold"


class Sheet(Canvas):
    def __init__(self, path, **options):
        super().__init__(str(path), pagesize=(600, 800), **options)
        self.path = path

    def write(self, lines, x=70, y=700, size=10, font="Helvetica"):
        self.setFont(font, size)
        for index, line in enumerate(lines):
            self.drawString(x, y - 12 * index, line)

    def centre(self, text, x, y, size=10, font=BOLD):
        self.setFont(font, size)
        self.drawCentredString(x, y, text)

    def table(self, rows, y=650, edges=(330, 430, 530), pitch=16, left=70):
        """Labels on the left, and figures set right against the edges."""
        self.setFont("Helvetica", 10)
        for index, (label, *figures) in enumerate(rows):
            self.drawString(left, y - pitch * index, label)
            for edge, figure in zip(edges, figures, strict=False):
                self.drawRightString(edge, y - pitch * index, figure)

    def read(self):
        self.save()
        return pdf.read(self.path, "id")


def rows_of(document, table=0):
    found = document.tables[table]
    lines = document.text[found.start : found.end].splitlines()
    return [[cell.strip() for cell in line.split("|")] for line in lines]


def with_unnamed_font(path, lines, differences):
    """A page in a font that draws real letters, but names them as `differences` says."""
    text = "".join(f"<{line.hex()}> Tj 0 -14 Td " for line in lines)
    pairs = "".join(f"<{code:02x}> <{name:04x}> " for code, name in differences.items())
    names = (
        f"1 begincodespacerange <00> <ff> endcodespacerange {len(differences)} beginbfchar {pairs}"
    )
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 200]/Contents 4 0 R"
        "/Resources<</Font<</F 5 0 R>>>>>>",
        _stream(f"BT /F 11 Tf 30 160 Td {text}ET"),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 6 0 R>>",
        _stream(f"begincmap {names}endbfchar endcmap"),
    ]
    body = "".join(f"{number} 0 obj {it} endobj\n" for number, it in enumerate(objects, 1))
    path.write_text(f"%PDF-1.4\n{body}trailer <</Root 1 0 R>>\n%%EOF")
    return path


def _stream(content):
    return f"<</Length {len(content)}>> stream\n{content}\nendstream"
