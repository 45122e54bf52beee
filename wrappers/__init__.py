"""Other views of an environment."""

from teamgym.wrappers.one_seat import OneSeat
from teamgym.wrappers.record import Record

__all__ = ["OneSeat", "Record"]
