"""Results, their reports, and certificate files."""
