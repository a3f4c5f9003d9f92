"""Closed-form dual points. They are proposals: the checker decides what they prove."""
