"""What is wrong with a data set, and which of its photos go with a column. NumPy over arrays."""
