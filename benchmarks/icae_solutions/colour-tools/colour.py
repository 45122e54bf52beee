"""Reading, writing and deriving colours. Values are exact fractions until they are written."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction

NUMBER = r"([-+]?(?:\d*\.\d+|\d+)%?)"
THREE_NUMBERS = r"[\s(]+" + r"[\s,]+".join([NUMBER] * 3)
FUNCTION = re.compile(rf"(rgb|hsl)(a?){THREE_NUMBERS}(?:[\s,]+{NUMBER})?\s*\)?")
HEX = re.compile(r"#?([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})")
HALF = Fraction(1, 2)
READABLE_CONTRAST = 4.5


def _exact(number):
    return Fraction(str(number))


def _round(value):
    return math.floor(value + HALF)


def _clamp(value, highest=1):
    return Fraction(min(max(value, 0), highest))


def _read_number(text, whole):
    """Read a plain number, or a percentage of `whole`."""
    return Fraction(text[:-1]) * whole / 100 if text.endswith("%") else Fraction(text)


def _read_share(text):
    """Read a saturation or lightness, where a bare number above 1 is a percentage."""
    value = _read_number(text, 1)
    return value / 100 if value > 1 and not text.endswith("%") else value


def _read_alpha(text):
    alpha = _read_number(text or "1", 1)
    return alpha if 0 <= alpha <= 1 else 1


def _linear(channel):
    value = channel / 255
    return value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4


@dataclass(frozen=True)
class Colour:
    """Red, green and blue from 0 to 255, alpha from 0 to 1, and the notation it came in."""

    rgb: tuple
    alpha: Fraction = Fraction(1)
    notation: str = "hex"

    @classmethod
    def parse(cls, text):
        """Read a colour string. Anything unreadable is opaque black."""
        text = text.strip().lower()
        if match := HEX.fullmatch(text):
            return cls._from_hex(match[1])
        if match := FUNCTION.fullmatch(text):
            return cls._from_function(*match.groups())
        return BLACK

    @classmethod
    def _from_hex(cls, digits):
        if len(digits) <= 4:
            digits = "".join(digit * 2 for digit in digits)
        channels = tuple(Fraction(byte) for byte in bytes.fromhex(digits))
        if len(channels) == 3:
            return cls(channels)
        return cls(channels[:3], channels[3] / 255, "hex8")

    @classmethod
    def _from_function(cls, name, has_alpha, first, second, third, fourth):
        if has_alpha and fourth is None:
            return BLACK
        alpha = _read_alpha(fourth) if has_alpha else 1
        if name == "hsl":
            hue = _clamp(_read_number(first, 360), 360)
            return cls.from_hsl(hue, _read_share(second), _read_share(third), alpha)
        channels = (_clamp(_read_number(text, 255), 255) for text in (first, second, third))
        return cls(tuple(channels), alpha, "rgb")

    @classmethod
    def from_hsl(cls, hue, saturation, lightness, alpha=1):
        """The hue is in degrees and wraps; the other two are clamped to 0 to 1."""
        saturation, lightness = _clamp(saturation), _clamp(lightness)
        reach = saturation * min(lightness, 1 - lightness)

        def channel(offset):
            position = (offset + Fraction(hue) / 30) % 12
            return 255 * (lightness - reach * max(-1, min(position - 3, 9 - position, 1)))

        return cls((channel(0), channel(8), channel(4)), alpha, "hsl")

    def to_hsl(self):
        red, green, blue = channels = [Fraction(channel) / 255 for channel in self.rgb]
        high, low = max(channels), min(channels)
        spread, lightness = high - low, (high + low) / 2
        if spread == 0:
            return 0, 0, lightness
        if high == red:
            sector = (green - blue) / spread % 6
        elif high == green:
            sector = (blue - red) / spread + 2
        else:
            sector = (red - green) / spread + 4
        return sector * 60, spread / (1 - abs(2 * lightness - 1)), lightness

    def to_string(self, notation=None):
        writers = {
            "hex": self.to_hex_string,
            "hex3": self.to_hex3_string,
            "hex8": self.to_hex8_string,
            "rgb": self.to_rgb_string,
            "hsl": self.to_hsl_string,
        }
        own = "rgb" if self.notation == "hex8" and self.alpha < 1 else self.notation
        return writers[notation or own]()

    def to_hex_string(self):
        return "#" + bytes(map(_round, self.rgb)).hex()

    def to_hex3_string(self):
        full = self.to_hex_string()
        return "#" + full[1::2] if full[1::2] == full[2::2] else full

    def to_hex8_string(self):
        return f"{self.to_hex_string()}{_round(self.alpha * 255):02x}"

    def to_rgb_string(self):
        return self._write_function("rgb", ", ".join(str(_round(value)) for value in self.rgb))

    def to_hsl_string(self):
        hue, saturation, lightness = self.to_hsl()
        numbers = f"{_round(hue)}, {_round(saturation * 100)}%, {_round(lightness * 100)}%"
        return self._write_function("hsl", numbers)

    def _write_function(self, name, numbers):
        if self.alpha == 1:
            return f"{name}({numbers})"
        return f"{name}a({numbers}, {_round(self.alpha * 100) / 100:g})"

    def _shift(self, degrees=0, saturation=0, lightness=0):
        """Move in HSL, by degrees and percentage points."""
        steps = _exact(degrees), _exact(saturation) / 100, _exact(lightness) / 100
        moved = (value + step for value, step in zip(self.to_hsl(), steps, strict=False))
        return Colour.from_hsl(*moved, self.alpha)

    def lighten(self, amount=10):
        return self._shift(lightness=amount)

    def darken(self, amount=10):
        return self._shift(lightness=-amount)

    def saturate(self, amount=10):
        return self._shift(saturation=amount)

    def desaturate(self, amount=10):
        return self._shift(saturation=-amount)

    def spin(self, amount):
        return self._shift(degrees=amount)

    def brighten(self, amount=10):
        step = math.ceil(_exact(amount) * 255 / 100 - HALF)  # Here halves go down.
        return Colour(tuple(_clamp(channel + step, 255) for channel in self.rgb), self.alpha)

    def triad(self):
        return [self.spin(degrees) for degrees in (0, 120, 240)]

    def splitcomplement(self):
        return [self.spin(degrees) for degrees in (0, 72, 216)]

    def analogous(self):
        return [self.spin(degrees) for degrees in (0, -24, -12, 0, 12, 24)]

    def luminance(self):
        red, green, blue = map(_linear, self.rgb)
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue


BLACK = Colour((0, 0, 0))
WHITE = Colour((255, 255, 255))


def mix(first, second, amount=50):
    """Blend two colours; `amount` is the percentage of the second."""
    share = _exact(amount) / 100
    rgb = (_clamp(a + (b - a) * share, 255) for a, b in zip(first.rgb, second.rgb, strict=False))
    return Colour(tuple(rgb), _clamp(first.alpha + (second.alpha - first.alpha) * share), "rgb")


def readability(first, second):
    """The WCAG 2 contrast ratio."""
    darker, lighter = sorted((first.luminance(), second.luminance()))
    return (lighter + 0.05) / (darker + 0.05)


def is_readable(first, second):
    return readability(first, second) >= READABLE_CONTRAST


def most_readable(background, candidates, fallback=False):
    best = max(candidates, key=lambda candidate: readability(background, candidate))
    if fallback and not is_readable(background, best):
        return most_readable(background, [WHITE, BLACK])
    return best
