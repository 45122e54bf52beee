"""What `swecraft_v1` adds to a world: checks of each package, a fuller cost, and samples."""
