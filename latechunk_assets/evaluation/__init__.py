"""Labelled questions, retrieval metrics, and reports that compare search systems."""
