"""The cell hierarchy and its construction."""
