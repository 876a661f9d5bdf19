"""Runs cells: the runners, their schedule, shards and batch jobs."""
