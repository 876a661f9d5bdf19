"""What every Python package shares: the usage error, cell patterns and the targets' names."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
