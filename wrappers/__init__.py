"""Other views of an environment."""

from teamgym.wrappers.coordination import Coordination
from teamgym.wrappers.credit import Credit
from teamgym.wrappers.one_seat import OneSeat
from teamgym.wrappers.record import Record
from teamgym.wrappers.seat import AsyncSeat, Seat, SeatClosed

__all__ = ["AsyncSeat", "Coordination", "Credit", "OneSeat", "Record", "Seat", "SeatClosed"]
