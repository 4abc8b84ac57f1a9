"""The wheel holds all that the product needs outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_demo_runs_from_a_wheel(tmp_path):
    source, target = tmp_path / "source", tmp_path / "installed"
    source.mkdir()
    for name in ("essreport", "templates"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    shipped = {
        path.relative_to(source / "essreport") for path in (source / "essreport").rglob("*") if path.is_file()
    }
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", source], check=True, capture_output=True)
    shutil.unpack_archive(next((source / "dist").glob("*.whl")), target, "zip")
    assert [str(path) for path in shipped if not (target / "essreport" / path).exists()] == []

    code = (
        "import essreport.templates as t, essreport.cli as c; print(t.__file__, c.__file__); "
        "exit(c.main(['demo']))"
    )
    environment = os.environ | {"PYTHONPATH": str(target)}
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0 and done.stdout.count(str(target)) == 2, done.stderr
    reports = tmp_path / "essreport-demo/reports"
    assert [len(list(reports.glob(pattern))) for pattern in ("*.pdf", "*.html")] == [3, 4]
