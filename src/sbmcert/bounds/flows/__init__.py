"""Flows that prove a bound; see docs/flows.md."""
