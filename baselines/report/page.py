"""`report.html`: one file that needs no network.

Each episode is stored compressed and is unpacked only when it is opened, so that the page's size
has little effect on how soon it shows.
"""

import base64
import dataclasses
import gzip
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from teamgym.baselines.report.comparison import Comparison, Row, StoredEpisode
from teamgym.baselines.report.episode_data import episode_data, shortened
from teamgym.baselines.report.metrics import value_of

BUDGET = 64 * 2**20
"""Bytes for all episodes. One that is over its even share has its longest texts cut."""

_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = (
    "dom.js",
    "saving.js",
    "charts.js",
    "scatter.js",
    "panels.js",
    "swimlane.js",
    "episode.js",
    "overview.js",
)


def write_page(comparisons: Sequence[Comparison], path: Path) -> Path:
    """Write the report as one HTML file, and return its path.

    Args:
        comparisons: What `compare` returned.
        path: The file to write. It is replaced whole or not at all.
    """
    episodes = [e for each in comparisons for group in each.groups for e in group.episodes]
    script = "".join((_ASSETS / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    # A second defence: text that got into the page as markup could neither run nor fetch.
    policy = (
        f"default-src 'none'; script-src 'sha256-{script_hash}'; "
        "style-src 'unsafe-inline'; img-src data:"
    )
    draft = path.with_name(f".{path.name}.draft")
    with open(draft, "w", encoding="utf-8") as page:
        page.write(
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            '<title>teamgym report</title><link rel="icon" href="data:,">\n'
            f"<style>{(_ASSETS / 'page.css').read_text(encoding='utf-8')}</style></head>\n"
            "<body><main></main><noscript>This report needs JavaScript.</noscript>\n"
            + _block("index", _packed(list(map(_index, comparisons))))
        )
        for number, episode in enumerate(episodes):
            page.write(_block(f"data-{number}", _packed_within(episode, BUDGET // len(episodes))))
        page.write(f"<script>{script}</script></body></html>\n")
    return draft.replace(path)


def _index(comparison: Comparison) -> dict[str, Any]:
    headings, rows = comparison.cells()
    return {
        "title": comparison.title,
        "columns": list(comparison.columns.values()),
        "headings": headings,
        "rows": rows,
        "by_task": comparison.task_cells(),
        "notes": comparison.notes,
        "groups": [_group(group, list(comparison.columns)) for group in comparison.groups],
    }


def _group(group: Row, keys: list[str]) -> dict[str, Any]:
    return {
        "label": ", ".join(filter(None, [group.policy, group.setting])),
        "figures": [each and dataclasses.asdict(each) for each in group.figures.values()],
        "episodes": [
            {
                "task": result.task,
                "seed": result.seed,
                "end": result.end_reason or result.status,
                "steps": result.figure("steps"),
                "tokens": result.tokens,
                "figures": [value_of(result, key) for key in keys],
            }
            for result in (episode.result for episode in group.episodes)
        ],
    }


def _packed_within(episode: StoredEpisode, room: int) -> str:
    """The episode's packed data, with its texts cut until it fits `room` bytes."""
    whole = episode_data(episode)
    packed = _packed(whole)
    for most in (16_000, 4000, 1000, 250):
        if len(packed) <= room:
            break
        packed = _packed(shortened(whole, most) | {"cut": most})
    return packed


def _packed(value: object) -> str:
    """`value` as gzipped JSON in Base64, which has no character that could end a script tag."""
    try:
        text = json.dumps(value, separators=(",", ":"), allow_nan=False)
    except ValueError:  # Browsers refuse the NaN and Infinity that Python writes.
        finite = json.loads(json.dumps(value), parse_constant=lambda _: None)
        text = json.dumps(finite, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), 5, mtime=0)).decode()


def _block(name: str, packed: str) -> str:
    return f'<script type="application/gzip" id="{name}">{packed}</script>\n'
