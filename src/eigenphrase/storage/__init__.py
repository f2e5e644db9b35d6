"""The files that users keep: embeddings and learnt states."""
