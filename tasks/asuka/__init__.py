"""Asuka tasks: vague requests for web apps, and the browser tests behind them."""
