"""Playing many episodes into a folder, in this process or on Ray."""
