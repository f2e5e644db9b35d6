"""The local app: a server on loopback and one page, over the verbs of `api`. It does no analysis."""
