from shop import prices


def greeting():
    """What the till says first."""
    return "Hello"


def label(item):
    """An item and its price."""
    return f"{item}: {prices.price_of(item)}"


def total(basket):
    """What is due, less the discount."""
    amount = sum(prices.price_of(item) * count for item, count in basket.items())
    return amount - prices.discount_on(amount)
