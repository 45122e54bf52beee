"""What each benchmark's tasks are, and how they are found, built and checked."""
