"""Finds, fetches and drives the compilers and HIP headers under test."""
