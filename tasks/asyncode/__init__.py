"""AsynCode tasks: real libraries with their function bodies removed and split among agents."""

from teamgym.tasks.asyncode.manifest import Dependency, Manifest
from teamgym.tasks.asyncode.task import CATALOGUE, AsynCodeTask

__all__ = ["CATALOGUE", "AsynCodeTask", "Dependency", "Manifest"]
