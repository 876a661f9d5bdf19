"""Result files and known findings: reading, writing, merging, comparing and presenting them.

Nothing here needs a compiler, a device or a package outside Python's standard library.
"""
