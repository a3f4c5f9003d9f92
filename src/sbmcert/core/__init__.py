"""Graphs, partitions, problems, errors and the runtime. This file imports nothing, for `--help`."""
