PRICES = {"tea": 3, "cake": 50}


def price_of(item):
    """The price in coins."""
    return PRICES[item]


def discount_on(amount):
    """A tenth, from 100 coins."""
    return amount // 10 if amount >= 100 else 0
