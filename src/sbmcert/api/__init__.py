"""The functions that users call. Each reads its inputs, runs a search and writes its outputs."""
