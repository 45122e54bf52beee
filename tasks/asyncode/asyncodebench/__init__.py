"""Turning a clone of AsynCodeBench, the original benchmark, into a catalogue."""
