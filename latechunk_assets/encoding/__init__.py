"""Lay chunks out in windows, run the model over them, and pool a vector for each chunk."""
