"""An order form, shown and then checked."""

import flask
import inputs
import wtforms
from flask_wtf import FlaskForm
from jinja2 import DictLoader
from wtforms import validators

APP = flask.Flask("orders", root_path="/", instance_path="/instance")
APP.config["WTF_CSRF_ENABLED"] = False  # Its tokens are random.
APP.jinja_loader = DictLoader(
    {
        "form.html": "{% for field in form %}<p>{{ field.label }} {{ field(class='wide') }}"
        "{% for error in field.errors %}<b>{{ error }}</b>{% endfor %}</p>{% endfor %}"
    }
)


class Order(FlaskForm):
    title = wtforms.StringField("Title", [validators.InputRequired(), validators.Length(3, 20)])
    site = wtforms.URLField("Site", [validators.URL()])
    count = wtforms.IntegerField("Count", [validators.NumberRange(1, 99)])
    day = wtforms.DateField("Day")
    size = wtforms.SelectField("Size", choices=["small", "medium", "large"])
    gift = wtforms.BooleanField("Gift")


@APP.post("/order")
def order():
    form = Order()
    form.validate_on_submit()
    return flask.render_template("form.html", form=form)


def workload_order(rng):
    client, pages = APP.test_client(), []
    for _ in range(4):
        fields = {"title": inputs.sentence(rng, 3), "site": inputs.link(rng), "size": "small"}
        fields |= {"count": inputs.rank(rng, 8), "day": inputs.moment(rng).date().isoformat()}
        pages.append(client.post("/order", data=fields).text)
    return pages
