"""All that sets up, builds, runs and reports. It computes no expected value."""
