"""Which photos there are: folders, globs and tables."""
