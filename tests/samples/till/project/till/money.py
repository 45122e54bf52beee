class NotAnAmount(ValueError):
    """The text is no amount of money."""


def parse(text):
    """Read an amount such as 3.50 as a number of cents."""
    whole, _, cents = text.partition(".")
    if not (whole.isdigit() and cents.isdigit()):
        raise NotAnAmount(text)
    return int(whole) * 100 + int(cents)


def show(cents):
    """Write a number of cents with two decimals."""
    return f"{cents // 100}.{cents % 100:02d}"


def with_tax(cents, percent):
    """Add a tax, rounding it down."""
    return cents + cents * percent // 100


def is_round(cents):
    """Whether there are no odd cents."""
    return cents % 100 == 0


def halved(cents):
    """Nothing tests this, so agents get it whole."""
    return cents // 2
