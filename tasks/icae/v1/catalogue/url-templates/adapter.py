import uritemplate


def expand(template, values):
    return uritemplate.expand(template, values)


def prefill(template, values):
    return str(uritemplate.partial(template, values | {"(prefill)": True}))


def names(template):
    if RULES.name_order == "every":
        placeholders = uritemplate.URITemplate(template).variables
        return [name for placeholder in placeholders for name in placeholder.variable_names]
    found = list(uritemplate.variables(template))
    return sorted(found) if RULES.name_order == "sorted" else found
