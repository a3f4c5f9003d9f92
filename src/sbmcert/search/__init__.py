"""The rungs `cuts` and `branch`: searches for a proof where no closed form holds."""
