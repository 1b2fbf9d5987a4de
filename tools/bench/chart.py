"""A bar chart of ratios, as SVG."""

import math
from dataclasses import dataclass
from html import escape

WIDTH = 860
LEFT = 430  # Of the plot. The labels end here.
RIGHT = WIDTH - 45
TOP = 72
ROW = 18
WIN, LOSS, INK, FAINT = "#2b6cb0", "#c53030", "#1a202c", "#667085"


@dataclass
class Bar:
    label: str
    peer: str
    ratio: float
    target: float


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = INK, more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}"{more}>{escape(words)}</text>'


def line(x: float, top: float, bottom: float, colour: str, width: int = 1) -> str:
    return f'<path d="M{x:.1f} {top:.0f}V{bottom:.0f}" stroke="{colour}" stroke-width="{width}"/>'


def draw(title: str, bars: list[Bar]) -> str:
    """The scale is logarithmic and bars start at 1, so a loss is as long as a win by the same factor."""
    marks = [1.0, *(bar.ratio for bar in bars), *(bar.target for bar in bars if bar.target)]
    low, high = math.floor(math.log2(min(marks))), max(1, math.ceil(math.log2(max(marks))))
    bottom = TOP + ROW * len(bars)

    def x_of(ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(ratio) - low) / (high - low)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 12}" font-family="sans-serif"'
        ' font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(12, 22, title, more=' font-size="15" font-weight="bold"'),
        text(12, 41, "The peer's time over Pipe's. Red is a loss, and a black tick is the target.", colour=FAINT),
    ]
    for power in range(low, high + 1):
        x = x_of(2**power)
        parts += [line(x, TOP - 4, bottom, "#e2e8f0" if power else FAINT), text(x, TOP - 9, f"{2**power:g}", "middle")]
    for index, bar in enumerate(bars):
        y = TOP + ROW * index
        colour = LOSS if round(bar.ratio, 2) < 1 else WIN
        start, end = sorted((x_of(1), x_of(bar.ratio)))
        parts += [
            text(12, y + 13, bar.label),
            text(LEFT - 10, y + 13, bar.peer, "end", FAINT),
            f'<rect x="{start:.1f}" y="{y + 3}" width="{end - start:.1f}" height="{ROW - 6}" fill="{colour}"/>',
            text(max(end, x_of(bar.target or 1)) + 6, y + 13, f"{bar.ratio:.2f}", colour=colour),
        ]
        if bar.target:
            parts.append(line(x_of(bar.target), y + 1, y + ROW - 1, INK, 2))
    return "\n".join([*parts, "</svg>\n"])
