"""Learning the states of a thing from embeddings."""
