from shop import prices, till


def test_price():
    assert prices.price_of("tea") == 3


def test_discount():
    assert prices.discount_on(250) == 25


def test_greeting():
    assert till.greeting() == "Hello"


def test_label():
    assert till.label("tea") == "tea: 3"


def test_total():
    assert till.total({"cake": 2}) == 90
