"""Third-party code, fetched by pinned hash at first use and kept in the cache."""
