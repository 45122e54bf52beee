"""`teamgym train`."""

import typer

from teamgym.scripts import train_grpo, train_rllib

app = typer.Typer(help="Train a policy.", no_args_is_help=True)
app.command()(train_rllib.rllib)
app.command()(train_grpo.grpo)
