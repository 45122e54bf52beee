"""An API gateway checking bodies against OpenAPI schemas."""

import inputs
from openapi_schema_validator import OAS31Validator, oas31_format_checker

ORDER = {
    "type": "object",
    "required": ["id", "title"],
    "additionalProperties": False,
    "properties": {
        "id": {"type": "integer", "minimum": 0},
        "title": {"type": "string", "maxLength": 24},
        "email": {"type": "string", "pattern": "^[a-z]+@"},
        "total": {"type": "number", "maximum": 400},
        "paid": {"type": "boolean"},
        "placed": {"type": "string"},
        "tags": {"type": "array", "items": {"type": "string"}, "uniqueItems": True},
    },
}
BODY = OAS31Validator(ORDER, format_checker=oas31_format_checker)
PAGE = OAS31Validator(
    {"$defs": {"order": ORDER}, "type": "array", "items": {"$ref": "#/$defs/order"}}
)
EITHER = OAS31Validator({"oneOf": [{"type": "null"}, {"required": ["refund"]}, ORDER]})
LABELS = OAS31Validator(
    {
        "propertyNames": {"maxLength": 30},
        "patternProperties": {"^[a-m]": {"type": "integer"}, "^[n-z]": {"enum": [0, 1, 2, 3]}},
        "maxProperties": 12,
    }
)


def errors(validator, body):
    return [(error.json_path, error.message) for error in validator.iter_errors(body)]


def workload_labels(rng):
    bodies = [{inputs.name(rng): inputs.rank(rng, 2.4) for _ in range(8)} for _ in range(12)]
    return [errors(LABELS, body) for body in bodies]


def workload_orders(rng):
    return [BODY.is_valid(inputs.record(rng)) for _ in range(20)]


def workload_references(rng):
    return errors(PAGE, [inputs.record(rng) for _ in range(15)])


def workload_alternatives(rng):
    return [errors(EITHER, inputs.record(rng)) for _ in range(12)]


def workload_bad_bodies(rng):
    bodies = [inputs.record(rng) | {"id": inputs.word(rng), inputs.name(rng): 1} for _ in range(12)]
    return [errors(BODY, body) for body in bodies]


def workload_check_schema(rng):
    kinds = list(ORDER["properties"].values())
    schema = {"type": "object", "properties": {inputs.name(rng): kind for kind in kinds[:3]}}
    return OAS31Validator.check_schema(schema), schema
