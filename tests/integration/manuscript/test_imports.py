"""The modules that the manuscript commands import."""

import subprocess
import sys


def test_linking_imports_neither_numpy_nor_pandas():
    code = (
        "import sys, prledger.manuscript.linker.matching; "
        "print({'numpy', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
