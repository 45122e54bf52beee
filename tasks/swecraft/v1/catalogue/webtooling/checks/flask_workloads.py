"""A small Flask site: pages, a JSON API with sessions, and a command line."""

from unittest import mock

import flask
import flask.testing
import inputs
from jinja2 import DictLoader

POSTS = []
APP = flask.Flask("site", root_path="/", instance_path="/instance")
APP.secret_key = "not a secret"
APP.jinja_loader = DictLoader(
    {
        "base.html": "<title>{% block title %}{% endblock %}</title>{% block body %}{% endblock %}",
        "list.html": """{% extends "base.html" %}{% block title %}{{ title|title }}{% endblock %}
{% block body %}<table>{% for post in posts|sort(attribute="votes", reverse=true) %}
<tr class="{{ loop.cycle('odd', 'even') }}"><td>{{ loop.index }}</td>
<td><a href="{{ url_for('post', number=post.id) }}">{{ post.title|truncate(30) }}</a></td>
<td>{{ post.title|wordcount }} words</td><td>{{ post.tags|map("title")|join(", ") }}</td>
<td>{{ post.votes }}</td></tr>{% endfor %}</table>{% endblock %}""",
    }
)


@APP.get("/")
def index():
    return flask.render_template("list.html", title="latest posts", posts=POSTS)


@APP.get("/posts/<int:number>")
def post(number):
    return {"post": number, "fields": flask.request.args.getlist("field")}


@APP.post("/vote")
def vote():
    flask.session["votes"] = [*flask.session.get("votes", []), flask.request.form["post"]]
    return {"votes": flask.session["votes"]}


def workload_render_page(rng):
    POSTS[:] = [
        {
            "id": rng.getrandbits(20),
            "title": inputs.sentence(rng, 6),
            "tags": [inputs.word(rng) for _ in range(3)],
            "votes": inputs.rank(rng, 9),
        }
        for _ in range(35)
    ]
    return APP.test_client().get("/").text


def workload_json_api(rng):
    client = APP.test_client()
    urls = [f"/posts/{inputs.rank(rng, 20)}?field={inputs.word(rng)}" for _ in range(10)]
    return [client.get(url, headers={"Accept": "application/json"}).json for url in urls]


def workload_sessions(rng):
    client = APP.test_client()
    with mock.patch("time.time", lambda: 1.7e9):  # Signed cookies carry the time.
        return [client.post("/vote", data={"post": inputs.rank(rng, 20)}).json for _ in range(5)]


def workload_command_line(rng):
    runner = APP.test_cli_runner()
    orders = rng.choices(["endpoint", "methods", "rule"], k=3)
    lines = [["--help"], [f"--{inputs.word(rng)}"], *(["--sort", order] for order in orders)]
    return [runner.invoke(flask.cli.cli.commands["routes"], line).output for line in lines]
