import json
import os
import subprocess
import sys
import textwrap

import pytest

import essreport

CONFIG = """
[defaults]
formats = ["json", "csv"]
weight = "w"
id = "who"
time = "visit"
"""


class Study:
    """A folder with data and a configuration, and ways to build it as a user would."""

    def __init__(self, folder):
        self.folder = folder / "my study"
        self.folder.mkdir()
        self.config = self.folder / "essreport.toml"
        self.out = self.folder / "reports"

    def configure(self, **reports):
        """Each report reads NAME.csv, which is written if it is not there."""
        tables = (f'[reports.{name}]\ninput = "{name}.csv"\n{extra}\n' for name, extra in reports.items())
        self.config.write_text(CONFIG + "".join(tables), encoding="utf-8")
        for name in reports:
            if not (self.folder / f"{name}.csv").exists():
                self.cut(name, [1, 1, 1, 1], [1, 1, 3, 3])

    def cut(self, name, *visits):
        rows = [f"SECRET{who},{visit},{w}\n" for visit, ws in enumerate(visits) for who, w in enumerate(ws)]
        (self.folder / f"{name}.csv").write_text("who,visit,w\n" + "".join(rows))

    def build(self, **options):
        return essreport.build(self.config, **options)

    def ess(self, name):
        cells = json.loads((self.out / f"{name}.json").read_text())["tables"]["cells"]
        return pytest.approx([cell["ess"] for cell in cells])

    def files(self):
        paths = sorted(path for path in self.out.rglob("*") if path.is_file() and path.name != "lock")
        return {path.relative_to(self.out).as_posix(): path.read_bytes() for path in paths}

    def index(self):
        return (self.out / "index.html").read_text(encoding="utf-8")

    def start(self, *arguments, hook=None, **popen):
        """`hook` is the body of an audit hook: a way to stop a real process at a chosen system call."""
        environment = os.environ | {"TERM": "xterm"}
        if hook:
            (self.folder.parent / "sitecustomize.py").write_text(
                "import os, sys, time\nin_worker = '-P' in sys.orig_argv\n"
                "def hook(event, args):\n"
                "    opens = lambda name: event == 'open' and str(args[0]).endswith(name)\n"
                "    renames_to = lambda name: event == 'os.rename' and str(args[1]).endswith(name)\n"
                f"{textwrap.indent(textwrap.dedent(hook), '    ')}\nsys.addaudithook(hook)\n"
            )
            environment |= {"PYTHONPATH": str(self.folder.parent), "PYTHONDONTWRITEBYTECODE": "1"}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-m", "essreport", "build", str(self.config), *arguments]
        return subprocess.Popen(command, cwd=self.folder.parent, env=environment, text=True, **pipes | popen)

    def run(self, *arguments, hook=None):
        process = self.start(*arguments, hook=hook)
        stdout, stderr = process.communicate(timeout=120)
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)
