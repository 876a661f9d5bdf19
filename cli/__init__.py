"""The command line: set-up, building and the commands. It holds no numerics."""
