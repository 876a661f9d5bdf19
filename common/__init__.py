"""What every Python package of the project shares: the usage error and cell patterns."""
