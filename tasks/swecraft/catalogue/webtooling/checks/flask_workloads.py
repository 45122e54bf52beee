"""A small Flask site: pages, a JSON API with sessions, and a command line."""

from unittest import mock

import flask
import flask.testing
import prose
from jinja2 import DictLoader

TEMPLATES = {
    "base.html": "<title>{% block title %}{% endblock %}</title>{% block body %}{% endblock %}",
    "list.html": """{% extends "base.html" %}{% block title %}{{ title|title }}{% endblock %}
{% block body %}<table>{% for post in posts|sort(attribute="votes", reverse=true) %}
<tr class="{{ loop.cycle('odd', 'even') }}"><td>{{ loop.index }}</td>
<td><a href="{{ url_for('post', number=post.id) }}">{{ post.title|truncate(30) }}</a></td>
<td>{{ post.tags|join(", ") }}</td><td>{{ post.votes }}</td></tr>
{% else %}<tr><td>Nothing yet</td></tr>{% endfor %}</table>{% endblock %}""",
}


def site(posts):
    app = flask.Flask("site", root_path="/", instance_path="/instance")
    app.secret_key = "not a secret"
    app.jinja_loader = DictLoader(TEMPLATES)

    @app.get("/")
    def index():
        return flask.render_template("list.html", title="latest posts", posts=posts)

    @app.get("/posts/<int:number>")
    def post(number):
        return {"post": posts[number], "fields": flask.request.args.getlist("field")}

    @app.post("/vote")
    def vote():
        flask.session["votes"] = [*flask.session.get("votes", []), flask.request.form["post"]]
        return {"votes": flask.session["votes"]}

    return app


def some_posts(rng, count):
    return [
        {
            "id": index,
            "title": prose.sentence(rng),
            "tags": rng.sample(prose.WORDS, 3),
            "votes": rng.randrange(500),
        }
        for index in range(count)
    ]


def workload_render_page(rng):
    return site(some_posts(rng, 100)).test_client().get("/").text


def workload_json_api(rng):
    client = site(some_posts(rng, 20)).test_client()
    urls = [f"/posts/{rng.randrange(20)}?field={rng.choice(prose.WORDS)}" for _ in range(30)]
    return [client.get(url, headers={"Accept": "application/json"}).json for url in urls]


def workload_sessions(rng):
    client = site([]).test_client()
    with mock.patch("time.time", lambda: 1.7e9):  # Signed cookies carry the time.
        return [client.post("/vote", data={"post": rng.randrange(999)}).json for _ in range(15)]


def workload_command_line(rng):
    runner = site([]).test_cli_runner()
    orders = rng.choices(["endpoint", "methods", "rule"], k=6)
    commands = [["routes", "--help"], *(["routes", "--sort", order] for order in orders)]
    return [runner.invoke(flask.cli.cli.commands["routes"], line[1:]).output for line in commands]
