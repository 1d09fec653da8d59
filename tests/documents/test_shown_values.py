"""Numbers and dates as their formats show them in a spreadsheet."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from latechunk_assets.documents.formats.spreadsheets.shown_values import shown_number, shown_text

ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'
EVENING = 45352.75


@pytest.mark.parametrize(
    ("number", "code", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (123456789012345, "General", "123456789012345"),
        (-1200, "@", "-1200"),
        (2.5, 'General" kg"', "2.5 kg"),
        (1.005, "0.00", "1.01"),
        (-0.001, "0.00", "0.00"),
        (0.5, "#.##", ".5"),
        (0.1256, "0.0%", "12.6%"),
        (12, '0"%"', "12%"),
        (-1234.5, "$#,##0", "-$1,235"),
        (-1234.5, ACCOUNTING, "$(1,234.50)"),
        (0, ACCOUNTING, "$-"),
        (-5, "0;[Red]0", "-5"),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (1234.5, "[$-10409]#,##0", "1,235"),
        (12345678, '0.0,,"M"', "12.3M"),
        (42, "00000", "00042"),
        (5551234, "[<=9999999]###-####;(###) ###-####", "555-1234"),
        (2125551234, "[<=9999999]###-####;(###) ###-####", "(212) 555-1234"),
        (99999, "0.00E+00", "1.00E+05"),
        (0.0123, "##0.0E+0", "12.3E-3"),
        (2.5, "# ?/?", "2 1/2"),
        (0.26, "?/16", "4/16"),
        (7, ";;;", ""),
        (EVENING, "dd.mm.yyyy", "01.03.2024"),
        (EVENING, "[$-409]dddd, mmmm d, yy;@", "Friday, March 1, 24"),
        (EVENING, "m/d h:mm AM/PM", "3/1 6:00 PM"),
        (1.5, "[h]:mm", "36:00"),
        (61.25 / 86400, "mm:ss.00", "01:01.25"),
        (1, "yyyy-mm-dd", "1900-01-01"),
        (1e9, "yyyy-mm-dd", "1000000000"),
    ],
)
def test_a_number_is_shown_by_its_format(number, code, shown):
    assert shown_number(number, code) == shown


def test_an_old_macs_dates_and_text():
    assert shown_number(1, "yyyy-mm-dd", from_1904=True) == "1904-01-02"
    assert shown_text("Lee", '"Dr "@') == "Dr Lee"
    assert shown_text("n/a", ACCOUNTING) == shown_text("n/a", "0.00") == "n/a"


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.floats(), st.text('0#?.,%/E+-;"\\[]<1ymdhs_*@ ', max_size=12))
def test_no_format_makes_a_file_unreadable(number, code):
    assert isinstance(shown_number(number, code), str)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.integers(-(10**14), 10**14))
def test_cents_keep_their_value(cents):
    assert shown_number(cents / 100, "#,##0.00") == f"{cents / 100:,.2f}"
