import re
import sys

from tests.support.ansible import ROOT, run


def test_the_readme_shows_what_the_demo_prints():
    printed = run(sys.executable, "-m", "demo", cwd=ROOT).ok().says("The audit caught the edit.").output
    assert "[WARNING]" not in printed
    blocks = re.findall(r"^```text\n(.*?)^```", (ROOT / "README.md").read_text(), re.MULTILINE | re.DOTALL)
    assert blocks
    lines = "".join(f"{line.rstrip()}\n" for line in printed.splitlines())
    for excerpt in (excerpt for block in blocks for excerpt in block.split("...\n")):
        assert excerpt in lines
