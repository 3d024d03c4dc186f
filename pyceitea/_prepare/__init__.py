"""From an AnnData object to the embedding or graph that is clustered."""
