"""Finds the files of a source, reads them as text and splits that into sections."""
