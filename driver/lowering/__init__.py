"""The audit of a compiler's output: what a cell's call becomes, and which promises that breaks."""
