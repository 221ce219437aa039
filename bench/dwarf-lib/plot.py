# SPDX-License-Identifier: GPL-2.0
"""Draw groups of horizontal bars as SVG, each group on its own scale."""

from dataclasses import dataclass
from html import escape

WIDTH = 640
LABEL_WIDTH = 110
LONGEST_BAR = 460
LINE = 18


@dataclass
class Bar:
    label: str
    seconds: float
    ours: bool


def text(x: float, y: int, content: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}" {style}>{escape(content)}</text>'


def plot(groups: dict[str, list[Bar]]) -> str:
    parts = [text(10, LINE, "CPU seconds; shorter is better, ours is blue")]
    y = LINE
    for title, bars in groups.items():
        y += 2 * LINE
        parts.append(text(10, y, title, 'font-weight="bold"'))
        longest = max(bar.seconds for bar in bars)
        for bar in bars:
            y += LINE
            length = LONGEST_BAR * bar.seconds / longest
            colour = "#1f6fb4" if bar.ours else "#aaaaaa"
            parts += [
                text(LABEL_WIDTH - 6, y, bar.label, 'text-anchor="end"'),
                f'<rect x="{LABEL_WIDTH}" y="{y - 12}" width="{length:.1f}" '
                f'height="14" fill="{colour}"/>',
                text(LABEL_WIDTH + length + 6, y, f"{bar.seconds:.2f}")]
    return "\n".join([
        "<!-- SPDX-License-Identifier: GPL-2.0 -->",
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" '
        f'height="{y + LINE}" font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        *parts, "</svg>\n"])
