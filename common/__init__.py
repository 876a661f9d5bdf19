"""What every Python package shares: the usage error, cell patterns and the targets' names."""
