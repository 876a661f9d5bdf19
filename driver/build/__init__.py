"""Build folders and bundles: configuring, building and packing."""
