"""Build an honest bundle and a forged one, for another environment to audit.

Usage: python -m tests.support.forge_bundle DIRECTORY
"""

import sys
from pathlib import Path

from prledger.figures.raster import rasterise_pdf
from tests.support.forgery import edit_file, repair_checksums, unzip_bundle
from tests.support.projects import build_project, run_cli

if __name__ == "__main__":
    directory = Path(sys.argv[1])
    run_cli("init", directory)
    figures_line = "figures: [pr, roc, calibration, decision, scores, thresholds]"
    edit_file(directory / "config.yaml", lambda text: text.replace("figures: [pr]", figures_line))
    bag = unzip_bundle(build_project(directory, None, None), directory / "forged")
    outputs, forged_pdf = bag / "data/outputs", directory / "changed.pdf"
    forged_pdf.write_bytes((outputs / "figure.pdf").read_bytes())
    edit_file(forged_pdf, lambda text: text.replace("(\x003)", "(\x007)", 1))
    rasterise_pdf(forged_pdf.read_bytes(), 300).to_image().save(
        outputs / "figure.png", dpi=(300, 300)
    )
    repair_checksums(bag)
