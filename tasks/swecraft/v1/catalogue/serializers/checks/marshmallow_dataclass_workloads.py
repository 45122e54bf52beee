"""Orders going in and out of an API as dataclasses."""

import dataclasses
import datetime

import inputs
import marshmallow
import marshmallow_dataclass


@dataclasses.dataclass
class Order:
    id: int
    title: str = dataclasses.field(metadata={"validate": marshmallow.validate.Length(max=60)})
    email: str = dataclasses.field(metadata={"validate": marshmallow.validate.Email()})
    total: float
    paid: bool
    placed: datetime.datetime
    tags: list[str]


Schema = marshmallow_dataclass.class_schema(Order)
SCHEMA = Schema()


def workload_load(rng):
    return SCHEMA.load([inputs.record(rng) for _ in range(40)], many=True)


def workload_schema_for_each_request(rng):
    return [Schema().dump(Schema().load(inputs.record(rng))) for _ in range(10)]


def workload_reject(rng):
    spoilt = {"email": inputs.word(rng), "total": inputs.word(rng), inputs.name(rng): 1}
    return [SCHEMA.validate(inputs.record(rng) | spoilt) for _ in range(25)]
