"""A site that signs users in, and its command for administrators."""

from unittest import mock

import click
import flask
import flask_login
import inputs

APP = flask.Flask("accounts", root_path="/", instance_path="/instance")
APP.secret_key = "not a secret"
MANAGER = flask_login.LoginManager(APP)


class User(flask_login.UserMixin):
    def __init__(self, name):
        self.id = name


MANAGER.user_loader(User)


@APP.post("/login")
def login():
    flask_login.login_user(User(flask.request.form["name"]))
    return flask.redirect(flask.url_for("page", topic="home"))


@APP.get("/pages/<topic>")
@flask_login.login_required
def page(topic):
    return {"user": flask_login.current_user.id, "topic": topic}


@APP.cli.command()
@click.argument("name")
@click.option("--days", type=click.IntRange(1), default=30, help="How long the cookie lasts.")
def cookie(name, days):
    """Print a cookie that remembers a user."""
    click.echo(f"{flask_login.encode_cookie(name)}; days={days}")


def workload_visit(rng):
    client = APP.test_client()
    with mock.patch("time.time", lambda: 1.7e9):  # Signed cookies carry the time.
        refused = client.get("/pages/home").status_code
        target = client.post("/login", data={"name": inputs.name(rng)}).location
        return refused, target, [client.get(f"/pages/{inputs.word(rng)}").json for _ in range(3)]


def workload_administer(rng):
    runner = APP.test_cli_runner()
    lines = [["cookie", inputs.name(rng), f"--days={inputs.rank(rng, 8)}"] for _ in range(6)]
    return [runner.invoke(args=line).output for line in lines]
