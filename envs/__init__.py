"""The environments: `from teamgym.envs import asyncode_v0`."""
