"""From pixels and texts to vectors: the protocol, its back ends and the cache."""
