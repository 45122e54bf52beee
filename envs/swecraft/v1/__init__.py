"""What `swecraft_v1` adds to an episode: samples, `measure`, and measuring in the background."""
