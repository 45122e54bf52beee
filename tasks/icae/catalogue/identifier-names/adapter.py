import inflection


def camel(text, upper=True):
    return inflection.camelize(text, upper)


def snake(text):
    return inflection.underscore(text)


def label(text):
    return inflection.humanize(text)


def slug(text, separator="-"):
    return inflection.parameterize(text, separator)


def rank(number):
    return inflection.ordinalize(number)
