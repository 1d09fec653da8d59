import pytest

from latechunk_assets.config import DEFAULT_MODEL
from latechunk_assets.encoding.models.profiles import MULTILINGUAL_MODEL
from latechunk_assets.evaluation.language_hint import advice, language_hint

ENGLISH = "The supplier bears all of the freight costs, and the contract ends with the year."
GERMAN = "Der Lieferant trägt alle Kosten der Lieferung, und der Vertrag endet mit dem Jahr."
RUSSIAN = "Сотрудник имеет право на ежегодный отпуск, который согласует его руководитель."
CHINESE = "供应商承担所有运费。本合同自签署之日起生效，有效期至年底。"
FIGURES = "2023 | 4,120 | 17% | EBIT\n" * 3


@pytest.mark.parametrize(
    ("texts", "language"),
    [([GERMAN, GERMAN, ENGLISH], "German"), ([RUSSIAN], "Russian"), ([CHINESE, FIGURES], None)],
)
def test_another_language_gets_the_settings_for_it(texts, language):
    hint = advice(texts, DEFAULT_MODEL, "English")

    assert f'model.name = "{MULTILINGUAL_MODEL}"' in hint
    assert (f'search.language = "{language}"' in hint) if language else "search." not in hint
    assert advice(texts, MULTILINGUAL_MODEL, language or "English") is None


@pytest.mark.parametrize(
    "texts", [[], [FIGURES], [ENGLISH, ENGLISH, GERMAN], [f"{ENGLISH} Привет, 日本 café"]]
)
def test_english_and_figures_get_no_hint(texts):
    assert advice(texts, DEFAULT_MODEL, "English") is None


def test_the_hint_reads_the_index_and_does_not_blame_an_unknown_model(site):
    site.write("vertrag.txt", GERMAN)
    site.update()

    hint = language_hint(site.project, site.project.generations.live())

    assert (
        hint
        == 'Most of the text seems to be German. For better hits, set search.language = "German".'
    )
