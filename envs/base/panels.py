"""What an environment can show of one episode in the report.

A panel is plain data. One shared page draws it, and shows all text as text. The page has a slider
over the episode's steps, which panels follow where they carry steps.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

Tone = Literal["good", "bad", "warn", "plain"]


@dataclass(frozen=True)
class Cell:
    """A table's value with a colour or a hint."""

    value: object
    tone: Tone = "plain"
    hint: str = ""
    """Shown on hovering."""


@dataclass(frozen=True)
class Table:
    """Rows under column headings."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    """Text, numbers, booleans, None, or `Cell`s."""


@dataclass(frozen=True)
class Chart:
    """Step lines on shared axes."""

    title: str
    series: Mapping[str, Sequence[tuple[float, float]]]
    """By name, points as (x, y). A value holds until the next point."""
    x: str = "step"
    """The axis's label. An axis of steps follows the slider."""
    y: str = ""
    band: tuple[float, float, str] | None = None
    """A shaded span of x, and its label."""


@dataclass(frozen=True)
class Edge:
    """An arrow between two nodes of a `Graph`."""

    source: str
    target: str
    label: str = ""
    tones: Sequence[tuple[int, Tone]] = ()
    """The steps at which its tone changes, in order. It starts plain."""


@dataclass(frozen=True)
class Graph:
    """Nodes joined by arrows, whose colours can change over the episode."""

    title: str
    nodes: Mapping[str, str]
    """By name, a caption."""
    edges: Sequence[Edge]
    legend: Mapping[Tone, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Text:
    """A block of plain text."""

    title: str
    text: str


@dataclass(frozen=True)
class Pictures:
    """A row of images."""

    title: str
    images: Mapping[str, str]
    """By caption, a `data:` URL of a PNG or JPEG."""


Panel: TypeAlias = Table | Chart | Graph | Text | Pictures
