"""An expectation's schema gives the verdicts of the jsonschema package, on random cases."""

import json
import random

NAMES = ["a", "b", "ab", "c/d"]
SCALARS = [None, True, False, 0, 1, 1.0, -2, 2.5, 6, 2**53 + 1, 2**53, "", "a", "ab", "é€", "1"]
TYPES = ["string", "number", "integer", "boolean", "object", "array", "null"]
PATTERNS = ["^a", "b$", "^[a-c]+$", "^..$", r"\d"]


def a_value(chance, depth=2):
    kind, size = chance.randrange(3) if depth else 0, chance.randrange(4)
    if kind == 0:
        return chance.choice(SCALARS)
    items = [a_value(chance, depth - 1) for _ in range(size)]
    return items if kind == 1 else dict(zip(chance.sample(NAMES, size), items, strict=True))


def a_schema(chance, depth=2, may_refer=True):
    def sub():
        return a_schema(chance, depth - 1, may_refer) if depth else chance.random() < 0.6

    def by(keys):
        return {key: sub() for key in chance.sample(keys, 2)}

    makers = {
        "type": lambda: chance.choice([chance.choice(TYPES), chance.sample(TYPES, 3)]),
        "enum": lambda: [a_value(chance, 1) for _ in range(6)],
        "const": lambda: a_value(chance, 1),
        "minimum maximum exclusiveMinimum exclusiveMaximum": lambda: chance.choice([1, 2.5, 2**53]),
        "multipleOf": lambda: chance.choice([2, 0.5]),
        "minLength maxLength minItems maxItems": lambda: chance.randrange(3),
        "minProperties maxProperties": lambda: chance.randrange(3),
        "pattern": lambda: chance.choice(PATTERNS),
        "uniqueItems": lambda: True,
        "required": lambda: chance.sample(NAMES, 1),
        "dependentRequired": lambda: {chance.choice(NAMES): chance.sample(NAMES, 1)},
        "items contains additionalProperties propertyNames not if": sub,
        "prefixItems allOf anyOf oneOf": lambda: [sub(), sub()],
        "properties dependentSchemas": lambda: by(NAMES),
        "patternProperties": lambda: by(PATTERNS),
        "$ref" if may_refer else "title": lambda: "#/$defs/c~1d",
    }
    each = [(name, make) for names, make in makers.items() for name in names.split()]
    schema = {name: make() for name, make in chance.sample(each, 3)}
    if "if" in schema:
        schema |= {"then": sub(), "else": sub()}
    if "contains" in schema:
        schema |= {chance.choice(["minContains", "maxContains"]): chance.randrange(3)}
    return schema


def test_random_schemas_and_values(shared):
    from jsonschema import Draft202012Validator

    chance, verdicts = random.Random(1), []
    for _ in range(100):
        schema = a_schema(chance)
        defined = {"$defs": {"c/d": a_schema(chance, 1, may_refer=False)}}
        values = [a_value(chance) for _ in range(4)]
        validator = Draft202012Validator(schema | defined)
        for value in values:
            body = {"expect": {"schema": schema | defined}, "result": json.dumps(value)}
            (check,) = shared.post("/v1/expectations/check", body)["checks"]
            assert check["passed"] == validator.is_valid(value), (body, check)
            verdicts.append(check["passed"])

    assert 0.3 < sum(verdicts) / len(verdicts) < 0.7
