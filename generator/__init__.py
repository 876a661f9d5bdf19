"""Expands the TOML specification in matrix/ into cells, and renders them as sources and tables.

It computes no expected value, and only `generator.render` needs Jinja2.
"""
