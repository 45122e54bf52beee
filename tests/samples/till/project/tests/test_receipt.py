import unittest

import pytest

from till.receipt import Receipt, heading, initials


@pytest.fixture
def receipt():
    receipt = Receipt(percent=10)
    receipt.add("tea", "3.50", count=2)
    return receipt


def test_heading():
    assert heading("kiosk") == "KIOSK\n====="


def test_initials():
    assert initials("green tea") == ("gt", 6)


def test_total(receipt):
    assert receipt.total() == 770


def test_lines(receipt):
    receipt.add("scone", "2.25")
    assert receipt.lines() == ["tea.......7.00", "scone.....2.25"]


class TestUntaxed(unittest.TestCase):
    def setUp(self):
        self.receipt = Receipt()
        self.receipt.add("cake", "4.75", 3)

    def test_total(self):
        self.assertEqual(1425, self.receipt.total())

    def test_lines(self):
        self.assertEqual(self.receipt.lines(), ["cake......14.25"])
