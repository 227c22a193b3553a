"""Draw scenes with matplotlib, and save them with reproducible bytes."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from prledger.config import figure as figure_config
from prledger.config.figure import BUNDLED_FONT
from prledger.figures.annotation_layout import SAMPLE_LENGTH
from prledger.figures.annotation_placement import PlacedAnnotation
from prledger.figures.arrangement import arrange_figure
from prledger.figures.font_choice import add_equivalent_fonts, choose_font_family
from prledger.figures.grid_layout import GridLayout
from prledger.figures.panel_artist import PanelArtist
from prledger.figures.panel_layout import LETTER_INDENT, PanelLayout
from prledger.figures.raster import RASTER_OPTIONS, encode_image, rasterise_pdf
from prledger.figures.render_job import RenderJob
from prledger.figures.scene import NOTE_COLOR, Plot, Stroke, get_panel_letters
from prledger.figures.stroke_artists import build_stroke_artist
from prledger.figures.style import SUBSET_CHARACTERS, apply_style, get_subset_font
from prledger.figures.text_artist import PageText
from prledger.figures.text_layout import HANDLE_WIDTH, MARGIN, Footer, TextBlock

LEFT_ALIGNED: dict[str, Any] = {"horizontalalignment": "left"}
UNDATED_METADATA = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
# A legend sample's vertices: x as a fraction of its length, and y in half-heights.
SAMPLE_SHAPES: dict[str, tuple[list[float], list[float]]] = {
    "line": ([0, 1], [0, 0]),
    "points": ([0.5], [0]),
    "band": ([0, 1, 1, 0], [-1, -1, 1, 1]),
}


def _draw_marks(panel: PanelArtist, plot: Plot, id_prefix: str) -> None:
    """Draw the strokes of `plot`, each with its mark's name after `id_prefix` as its SVG id."""
    transform = panel.build_data_transform()
    panel.children += [
        build_stroke_artist(stroke, gid=id_prefix + stroke.mark.name, transform=transform)
        for stroke in plot.strokes
        if np.size(stroke.x)  # a legend's sample has no coordinates
    ]


def _draw_legend_sample(
    panel: PanelArtist,
    stroke: Stroke,
    x: float,
    y: float,
    font_size: float,
    length: float = HANDLE_WIDTH - 0.6,
) -> None:
    """Draw a sample of `stroke`, `length` font sizes long, from (`x`, `y`) points on the page."""
    x_fractions, y_offsets = SAMPLE_SHAPES[stroke.kind]
    sample_x = [x + length * font_size * fraction for fraction in x_fractions]
    sample_y = [y + 0.3 * font_size * offset for offset in y_offsets]
    sample = Stroke(stroke.mark, stroke.kind, sample_x, sample_y, None)
    panel.children.append(build_stroke_artist(sample, zorder=5))


def _draw_annotations(
    panel: PanelArtist,
    plot: Plot,
    annotations: Sequence[PlacedAnnotation],
    size: float,
    id_prefix: str,
) -> None:
    """Draw `annotations` in the font size `size`, each after any sample of its mark."""
    strokes = {stroke.mark.name: stroke for stroke in plot.strokes}
    for index, placed in enumerate(annotations):
        entry, x, y = placed.entry, panel.box.x0 + placed.x, panel.box.y0 + placed.y
        if entry.annotation.has_sample:
            stroke = strokes[str(entry.annotation.mark)]
            _draw_legend_sample(
                panel, stroke, x - entry.indent, y + 0.35 * size, size, SAMPLE_LENGTH
            )
        block, gid = TextBlock([entry.text], size, entry.width), f"{id_prefix}annotation-{index}"
        color = entry.annotation.color
        panel.add_text(
            block, x, y, gid=gid, color=color, verticalalignment="baseline", **LEFT_ALIGNED
        )


def _draw_footer(
    panels: Sequence[tuple[PanelArtist, Plot]],
    footer: Footer,
    find_centre: Callable[[float], float],
    bottom: float,
) -> None:
    """Draw the legend and notes. `find_centre` maps a block's width to the x of its centre.

    Each entry and note belongs to its own panel, which is where the audit looks for it.
    """
    strokes = [
        (panel, stroke) for panel, plot in panels for stroke in plot.strokes if stroke.mark.legend
    ]
    for index, ((panel, stroke), entry) in enumerate(zip(strokes, footer.entries, strict=True)):
        x, y = footer.locate_entry(index)
        x, y = x + find_centre(footer.legend_width) - footer.legend_width / 2, y + bottom
        for sample in stroke.list_legend_samples():
            _draw_legend_sample(panel, sample, x, y, entry.size)
        x += HANDLE_WIDTH * entry.size
        panel.add_text(
            entry, x, y, gid=f"legend-{index}", zorder=5, verticalalignment="center", **LEFT_ALIGNED
        )
    for index, ((panel, _), note) in enumerate(zip(panels, footer.notes, strict=True)):
        if note.lines:
            y = bottom + sum(later_note.height for later_note in footer.notes[index + 1 :])
            gid = f"note-{index}" if len(panels) > 1 else "note"
            x = find_centre(note.width)
            panel.add_text(note, x, y, gid=gid, verticalalignment="bottom", color=NOTE_COLOR)


def _draw_panel(
    plot: Plot,
    layout: PanelLayout,
    box: tuple[float, float, float, float],
    letter: str,
    id_prefix: str,
    annotations: Sequence[PlacedAnnotation],
) -> PanelArtist:
    """Return a panel that shows `plot`. `box` is its left, bottom, width and height, in points."""
    x, y, width, height = box
    left, bottom = x + layout.left, y + layout.below
    axes_width = width - layout.left - layout.right
    axes_height = height - layout.below - layout.above
    panel = PanelArtist(plot.scene, Bbox.from_bounds(left, bottom, axes_width, axes_height), layout)
    _draw_marks(panel, plot, id_prefix)

    def draw_label(
        block: TextBlock, name: str, text_x: float, text_y: float, **options: Any
    ) -> None:
        panel.add_text(block, text_x, text_y, gid=id_prefix + name, **options)

    def find_centre(block_width: float, indent: float = 0) -> float:
        """Return the centre of the axes, shifted if needed to keep the block within the panel."""
        centre = min(left + axes_width / 2, x + width - MARGIN - block_width / 2)
        return max(centre, x + MARGIN + indent + block_width / 2)

    top = y + height - MARGIN
    title_indent = LETTER_INDENT * layout.letter_size if letter else layout.title_indent
    x_label_top, x_label_centre = bottom - layout.x_label_offset, find_centre(layout.x_label.width)
    if layout.x_label_centre is not None:
        x_label_centre = x + layout.x_label_centre
    y_label_drop = layout.y_label_drop or max(0, layout.y_label.width - axes_height) / 2
    y_label_middle = bottom + axes_height / 2 - y_label_drop
    if letter:
        block = TextBlock([letter], layout.letter_size, 0)
        weight = "bold" if layout.has_bold_letter else "normal"
        draw_label(block, "letter", x + MARGIN, top, fontweight=weight, **LEFT_ALIGNED)
    draw_label(
        layout.title,
        "title",
        find_centre(layout.title.width, title_indent),
        top - layout.title_drop,
    )
    draw_label(layout.x_label, "x-label", x_label_centre, x_label_top)
    draw_label(layout.y_label, "y-label", x + MARGIN, y_label_middle, rotation=90)
    _draw_annotations(panel, plot, annotations, layout.annotations.size, id_prefix)
    if not plot.scene.shared:
        _draw_footer([(panel, plot)], layout.footer, find_centre, y + MARGIN)
    return panel


def _apply_subset_font(figure: Figure) -> None:
    """Switch all text to the cached subset of the bundled font, if that has every character."""
    texts = [text for text in figure.findobj(PageText) if text.get_fontweight() != "bold"]
    if all(set(text.get_text()) <= SUBSET_CHARACTERS for text in texts):
        for text in texts:
            text.get_fontproperties().set_file(get_subset_font())


@dataclass(frozen=True)
class Drawing:
    """A finished matplotlib figure: one panel, or several in a grid."""

    figure: Figure
    options: figure_config.Figure

    @classmethod
    def from_plots(cls, plots: Sequence[Plot], options: figure_config.Figure) -> Drawing:
        """Lay out `plots` and draw them, one panel each."""
        options = options.model_copy(update={"font": choose_font_family(options)})
        letters = get_panel_letters(plots)
        with apply_style(options.font):
            build_grid = partial(
                GridLayout.from_scenes, options=options, has_letters=bool(letters[0])
            )
            arrangement = arrange_figure(plots, build_grid)
            plots, grid = arrangement.plots, arrangement.grid
            figure = Figure((grid.width / 72, grid.height / 72), dpi=72, facecolor="white")
            panels = []
            for index, (plot, letter) in enumerate(zip(plots, letters, strict=True)):
                id_prefix = f"{letter or index}-" if len(plots) > 1 else ""
                box, annotations = grid.locate_panel(index), arrangement.annotations[index]
                panel = _draw_panel(plot, grid.panels[index], box, letter, id_prefix, annotations)
                figure.add_artist(panel)
                panels.append((panel, plot))
                if plot.scene.banner:
                    panel.add_text(grid.banner, grid.width / 2, grid.height - MARGIN, gid="banner")
            if grid.footer:
                _draw_footer(panels, grid.footer, lambda _: grid.width / 2, MARGIN)
            if options.font == BUNDLED_FONT:
                _apply_subset_font(figure)
        return cls(figure, options)

    def _save_vector(self, file_format: str) -> bytes:
        buffer = io.BytesIO()
        with apply_style(self.options.font):
            self.figure.savefig(buffer, format=file_format, metadata=UNDATED_METADATA[file_format])
        return buffer.getvalue()

    @cached_property
    def _pdf(self) -> bytes:
        return self._save_vector("pdf")

    def to_bytes(self, file_format: str) -> bytes:
        """Return the figure as a "pdf", "svg", "png" or "tiff" file. Rasters show the PDF."""
        if file_format in RASTER_OPTIONS:
            return encode_image(rasterise_pdf(self._pdf, self.options.dpi), file_format)
        if file_format == "pdf":
            return self._pdf
        return add_equivalent_fonts(self._save_vector(file_format), self.options.font)


def render_figure(job: RenderJob) -> dict[str, bytes]:
    """Return the content of each of the job's files."""
    with apply_style(choose_font_family(job.options)):  # once, for the drawing and every save
        drawing = Drawing.from_plots(job.plots, job.options)
        return {name: drawing.to_bytes(name.rpartition(".")[2]) for name in job.files}
