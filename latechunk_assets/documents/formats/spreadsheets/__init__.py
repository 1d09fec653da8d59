"""Spreadsheets. Each format fills `Sheet`s with what its cells show, and `workbook` joins them."""
