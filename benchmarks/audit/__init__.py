"""Planted faults of data sets, and how many of them `audit`, `explain`, `compare` and their peers find."""
