"""Find what a newer interface or result has lost. Additions are never a loss."""

import math

# CPUs round differently, and results give their scores to four places.
TOLERANCE = 1e-3

_FLOORS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_CEILINGS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_RESTRICTIONS = ("type", "pattern", "format")
_INNER = ("items", "additionalProperties", "propertyNames")
_FIXED = ("default", "position", "keyword", "envvar")
_WIDER_TYPES = [
    ("integer", "number"),
    ("int", "float"),
    ("list", "Sequence"),
    ("list", "Iterable"),
    ("Sequence", "Iterable"),
    ("dict", "Mapping"),
]


def differences(old, new, path=""):
    """Each value of the old record that the new one lacks or has changed."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key in new:
                yield from differences(value, new[key], f"{path}/{key}")
            else:
                yield f"{path}/{key} is gone"
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for at, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{path}/{at}")
    elif isinstance(old, float) and isinstance(new, int | float):
        if not math.isclose(old, new, rel_tol=0, abs_tol=TOLERANCE):
            yield f"{path} was {old}, and is {new}"
    elif old != new:
        yield f"{path} was {old!r:.200}, and is {new!r:.200}"


def narrowings(old, new, path="", is_output=False):
    """Each thing that the old JSON Schema offered and the new one does not.

    `readOnly` marks an output, which may gain required fields but must not make one optional.
    """
    is_output = is_output or old.get("readOnly", False)
    for key in _FIXED:
        if key in old and (key not in new or old[key] != new[key]):
            yield f"{path}: {key} was {old[key]!r}, and is {new.get(key)!r}"
    for option in _options(old):
        losses = [list(_losses(option, it, path, is_output)) for it in _options(new)]
        alike = [
            lost
            for it, lost in zip(_options(new), losses, strict=True)
            if not lost or it.get("type") == option.get("type")
        ]
        yield from min(alike or losses, key=len)


def _options(schema):
    if "anyOf" in schema:
        shared = {key: it for key, it in schema.items() if key != "anyOf"}
        return [shared | option for it in schema["anyOf"] for option in _options(it)]
    return [schema | {"enum": [schema["const"]]} if "const" in schema else schema]


def _losses(old, new, path, is_output):
    for key in _RESTRICTIONS:
        change = old.get(key), new.get(key)
        is_opened_choice = key == "type" and "enum" in old and new.get(key) == "str"
        if key in new and len(set(change)) > 1 and not (change in _WIDER_TYPES or is_opened_choice):
            yield f"{path}: {key} was {change[0]!r}, and is {change[1]!r}"
    for key in _FLOORS:
        if new.get(key, -math.inf) > old.get(key, -math.inf):
            yield f"{path}: {key} rose to {new[key]}"
    for key in _CEILINGS:
        if new.get(key, math.inf) < old.get(key, math.inf):
            yield f"{path}: {key} fell to {new[key]}"
    if "enum" in new:
        lost = [it for it in old.get("enum", ["any value"]) if it not in new["enum"]]
        yield from (f"{path}: {it!r} is no longer among the choices" for it in lost)
    was, now = set(old.get("required", ())), set(new.get("required", ()))
    for name in sorted(was - now if is_output else now - was):
        yield f"{path}/{name} became {'optional' if is_output else 'required'}"
    for name, schema in old.get("properties", {}).items():
        if name in new.get("properties", {}):
            yield from narrowings(schema, new["properties"][name], f"{path}/{name}", is_output)
        else:
            yield f"{path}/{name} is gone"
    for key in _INNER:
        before, after = ({} if it.get(key, True) is True else it[key] for it in (old, new))
        if after is False and before is not False:
            yield f"{path}: {key} are now refused"
        elif before is not False and (before or after):
            yield from narrowings(before, after, f"{path}/{key}", is_output)
    if (before := old.get("prefixItems")) and len(before) == len(new.get("prefixItems", ())):
        for at, pair in enumerate(zip(before, new["prefixItems"], strict=True)):
            yield from narrowings(*pair, f"{path}/{at}", is_output)
