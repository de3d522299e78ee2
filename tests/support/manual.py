"""The examples in the manual, and the output that is shown under them.

Blocks marked `python`, `sh` or `sql` are run. A `text` block right below one is all that it prints. Blocks marked
`console`, `py` or `pycon` need a server, a download or an installation, and are not run.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from dbt_runs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
END = "the-end-of-a-block"
# Each language's program, and a line that prints END.
RUNNERS = {
    "python": ("python -W error::DeprecationWarning:__main__ -", f"print('{END}')"),
    "sh": ("bash -euo pipefail", f"echo {END}"),
    "sql": ("nbsql install warehouse.duckdb > /dev/null && duckdb -bail warehouse.duckdb", f".print {END}"),
}
LINES = r"(?:(?!```).*\n)*"
EXAMPLE = re.compile(rf"^(```({'|'.join(RUNNERS)})\n{LINES}```\n)(?:\n```text\n{LINES}```\n)?", re.MULTILINE)


def blocks(page, *languages):
    found = re.findall(rf"^```(\w+)\n({LINES})```$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [code for language, code in found if language in languages]


def outputs(page, language, folder):
    """What each of the page's blocks in that language prints, when one process runs them all."""
    program, ending = RUNNERS[language]
    script = "".join(f"{code}{ending}\n" for code in blocks(page, language))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "COLUMNS": "120", "PYTHONUTF8": "1"}
    done = subprocess.run(program, shell=True, input=script, cwd=folder, env=env, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert "warning" not in done.stderr.lower()
    return [re.sub(r"(?m) +$", "", printed).strip("\n") for printed in done.stdout.split(f"{END}\n")]


def with_real_output(page, folder):
    """The page's text, with what each example prints now."""
    printed = {language: iter(outputs(page, language, folder)) for language in RUNNERS if blocks(page, language)}

    def shown(example):
        output = next(printed[example[2]])
        return f"{example[1]}\n```text\n{output}\n```\n" if output else example[1]

    return EXAMPLE.sub(shown, page.read_text(encoding="utf-8"))
