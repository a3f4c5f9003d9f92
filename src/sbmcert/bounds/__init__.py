"""Whatever proposes a proof of a bound. Not trusted: the checker decides what it proves."""
