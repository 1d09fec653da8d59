"""A model's files, and the profile that says how to use it."""
