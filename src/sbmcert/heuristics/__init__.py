"""Whatever proposes a partition. Not trusted: gains are checked in exact arithmetic."""
