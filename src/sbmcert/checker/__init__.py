"""The trusted part. Whatever searches only proposes a proof; a bound comes from here alone.

docs/guarantees.md gives the argument, and docs/architecture.md lists the files.
"""
