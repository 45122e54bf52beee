"""Seats for programs that speak the Model Context Protocol. It needs the `mcp` extra."""

from teamgym.wrappers.mcp.seat import RemoteSeat
from teamgym.wrappers.mcp.server import Address, HttpServer, seat_server, serve_stdio

__all__ = ["Address", "HttpServer", "RemoteSeat", "seat_server", "serve_stdio"]
