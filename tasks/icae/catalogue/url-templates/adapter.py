import uritemplate


def expand(template, values):
    return uritemplate.expand(template, values)


def prefill(template, values):
    return str(uritemplate.partial(template, values))


def names(template):
    return list(uritemplate.variables(template))
