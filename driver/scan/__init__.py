"""Finds the calls in a user's source that have known faults, by matching them with cells."""
