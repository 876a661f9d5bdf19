"""The targets that run cells, and the platforms whose headers they test."""

TARGETS = ("amd", "nvidia", "emu", "host")
CPU_TARGETS = ("emu", "host")
PLATFORMS = ("amd", "nvidia")
