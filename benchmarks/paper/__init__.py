"""Textual-PCA's evaluation, with the default method beside it. docs/figures/paper.md holds the results."""
