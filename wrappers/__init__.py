"""Other views of an environment."""

from teamgym.wrappers.one_seat import OneSeat
from teamgym.wrappers.record import Record
from teamgym.wrappers.seat import Seat, SeatClosed

__all__ = ["OneSeat", "Record", "Seat", "SeatClosed"]
