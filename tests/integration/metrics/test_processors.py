"""The processor changes no output."""

import os
import platform
import subprocess
import sys

import pytest

AVX512 = "X86_V4 AVX512_ICL AVX512_SPR"
OLDER_PROCESSOR_ENVIRONMENTS = [
    {"NPY_DISABLE_CPU_FEATURES": AVX512},
    {
        "NPY_DISABLE_CPU_FEATURES": f"X86_V3 {AVX512}",
        "OPENBLAS_CORETYPE": "Nehalem",
        "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA",
    },
]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the features named are x86's")
@pytest.mark.parametrize(
    ("environment", "core_count"), list(zip(OLDER_PROCESSOR_ENVIRONMENTS, "12", strict=True))
)
def test_the_demo_has_the_same_bytes_on_an_older_processor(demo, tmp_path, environment, core_count):
    for command in (["init", "."], ["run", "--cores", core_count]):
        subprocess.run(
            [sys.executable, "-m", "prledger", *command],
            cwd=tmp_path,
            env=os.environ | environment,
            check=True,
        )
    files = [path.relative_to(demo) for path in [*demo.glob("outputs/**/*.*"), *demo.glob("*.zip")]]
    assert len(files) > 20
    assert [
        path for path in files if (demo / path).read_bytes() != (tmp_path / path).read_bytes()
    ] == []
