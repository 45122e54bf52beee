"""A feed of events of several kinds."""

import inputs
from marshmallow import Schema, fields
from marshmallow_oneofschema import OneOfSchema


class Visit(Schema):
    url = fields.Url(required=True)
    at = fields.DateTime()


class Sale(Schema):
    amount = fields.Decimal(places=2, as_string=True)
    items = fields.Dict(fields.String(), fields.Integer())


class Feed(OneOfSchema):
    type_schemas = {"visit": Visit, "sale": Sale}  # noqa: RUF012

    def get_obj_type(self, obj):
        return "visit" if "url" in obj else "sale"


FEED = Feed(many=True)


def events(rng, count):
    for _ in range(count):
        yield {"url": inputs.link(rng), "at": inputs.moment(rng)}
        yield {"amount": inputs.rank(rng, 16), "items": {inputs.word(rng): 1, inputs.word(rng): 2}}


def workload_dump(rng):
    return FEED.dump(list(events(rng, 20)))


def workload_round_trip(rng):
    return FEED.load(FEED.dump(list(events(rng, 8))))
