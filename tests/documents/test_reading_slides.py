"""PowerPoint's tables, charts, numbers and formulas."""

import pptx
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls

from latechunk_assets.documents.formats.pptx import read


def deck_with(fill, folder):
    deck = pptx.Presentation()
    deck.core_properties.author = "Port Office"
    fill(deck.slides.add_slide(deck.slide_layouts[6]).shapes)
    deck.save(folder / "a.pptx")
    return read(folder / "a.pptx", "id")


def test_a_box_with_a_formula_numbers_and_symbols(tmp_path):
    numbered = '<a:pPr><a:buAutoNum type="alphaLcParenR" startAt="2"/></a:pPr>'
    box = f"""<mc:AlternateContent xmlns:mc="mc" xmlns:m="m" {nsdecls("a", "p")}>
        <mc:Choice><p:sp><p:txBody>
          <a:p>{numbered}<a:r><a:t>10</a:t></a:r>
          <a:r><a:rPr baseline="30000"/><a:t>6</a:t></a:r></a:p>
          <a:p>{numbered}<a:r><a:rPr><a:sym typeface="Symbol"/></a:rPr>
          <a:t>5 \uf06dg</a:t></a:r></a:p>
          <a:p><m:oMath><m:f><m:num><m:t>𝑥</m:t></m:num>
          <m:den><m:t>4</m:t></m:den></m:f></m:oMath></a:p>
        </p:txBody></p:sp></mc:Choice>
        <mc:Fallback><p:sp><p:txBody>
          <a:p><a:r><a:t>Old</a:t></a:r></a:p></p:txBody></p:sp></mc:Fallback>
        </mc:AlternateContent>"""
    document = deck_with(lambda shapes: shapes.element.append(parse_xml(box)), tmp_path)
    assert document.text == "b) 10^6\nc) 5 µg\nx/4"
    assert document.metadata["author"] == "Port Office"


def test_merged_cells_and_a_charts_values_keep_their_columns(tmp_path):
    def fill(shapes):
        table = shapes.add_table(2, 3, 0, 0, 9, 9).table
        table.cell(1, 0).merge(table.cell(1, 1))
        for at, text in enumerate(["Quay", "Goods", "Tonnes", "Total", "", "19"]):
            table.cell(*divmod(at, 3)).text = text
        data = CategoryChartData(number_format="0%")
        data.categories = ["East", "West"]
        data.add_series("2023", [None, 0.25])
        data.add_series("2024", [0.07, 0.5])
        shapes.add_chart(XL_CHART_TYPE.BAR_CLUSTERED, 0, 10**6, 9, 9, data)

    document = deck_with(fill, tmp_path)
    assert [
        (it.header, document.text[it.start : it.end].split("\n")[1:]) for it in document.tables
    ] == [
        ("Quay | Goods | Tonnes", ["Total |  | 19"]),
        ("| 2023 | 2024", ["East |  | 7%", "West | 25% | 50%"]),
    ]


def test_a_placeholder_that_was_moved_down_is_read_there(tmp_path):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.placeholders[1].text, slide.placeholders[1].top = "Below", 5 * 10**6
    slide.shapes.add_textbox(0, 10**6, 9, 9).text = "Above"
    deck.save(tmp_path / "a.pptx")
    assert read(tmp_path / "a.pptx", "id").text == "Above\n\nBelow"
