import pytest

from till import money


@pytest.mark.parametrize("text, cents", [("3.50", 350), ("12.25", 1225)])
def test_parse(text, cents):
    assert money.parse(text) == cents


def test_parse_refuses_words():
    with pytest.raises(money.NotAnAmount):
        money.parse("plenty")


def test_show():
    assert money.show(1234) == "12.34"


def test_tax():
    assert money.with_tax(250, 20) == 300


def test_round():
    assert money.is_round(300)
    assert not money.is_round(350)
