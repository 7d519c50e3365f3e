"""Benchmarks: `workloads` is the one table of what is timed, against whom, and to what target."""
