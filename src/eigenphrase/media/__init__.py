"""Pixels from files and streams."""
