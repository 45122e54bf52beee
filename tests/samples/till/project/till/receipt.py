from till import money


def heading(shop):
    """The shop's name in capitals, over a rule that is as long."""
    return f"{shop.upper()}\n{'=' * len(shop)}"


def initials(name):
    """The first letter of each word, and how many letters are left out."""
    words = name.split()
    return "".join(word[0] for word in words), sum(len(word) - 1 for word in words)


class Receipt:
    def __init__(self, percent=0):
        self.percent, self.items = percent, []

    def add(self, name, price, count=1):
        """Put an item on the receipt, with its price as text."""
        self.items.append((name, money.parse(price) * count))

    def total(self):
        """What is due in cents, tax included."""
        return money.with_tax(sum(cents for _, cents in self.items), self.percent)

    def lines(self):
        """One line for each item, with its name and its cost."""
        return [f"{name.ljust(10, '.')}{money.show(cents)}" for name, cents in self.items]
