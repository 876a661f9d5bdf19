"""Reproducers: a standalone program for a cell's wrong result, to go with a bug report."""
