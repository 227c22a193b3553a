"""Everything that determines a figure's files. Drawing and reading back both start from it."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from prledger.config.figure import Figure
from prledger.figures.scene import Plot


@dataclass(frozen=True)
class RenderJob:
    """A figure's plots, its page settings, and the path of each of its files by published name."""

    plots: list[Plot]
    options: Figure
    files: dict[str, Path]

    def estimate_cost(self) -> int:
        """Return a number that grows with the time to draw this figure or to read it back."""
        return len(self.plots)

    def compute_digest(self) -> str:
        """Return a SHA-256 that is equal for two jobs only if they draw the same files."""
        digest = hashlib.sha256(repr((self.options.model_dump_json(), list(self.files))).encode())
        for plot in self.plots:
            digest.update(repr(plot.scene).encode())
            for stroke in plot.strokes:
                coordinates = np.array([stroke.x, stroke.y], np.float64)
                digest.update(repr((stroke.kind, stroke.area, coordinates.shape)).encode())
                digest.update(coordinates.tobytes())
        return digest.hexdigest()
