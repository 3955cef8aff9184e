import json
import subprocess
import sys
import zipfile

from tests.support.ansible import ROOT

PROGRAM = """
import collections, json, sys
compiled = collections.Counter()
sys.addaudithook(lambda event, args: event == "compile" and compiled.update([str(args[1])]))
sys.path.insert(0, sys.argv[1])
from ours.startup import speed_up
speed_up()
import ours.beside, ours.inner.deep
modules = (ours.beside, ours.inner, ours.inner.deep)
print(json.dumps({each.__file__: [compiled[each.__file__], each.VALUE] for each in modules}))
"""


def test_each_file_of_a_payload_is_compiled_once_and_keeps_its_name(tmp_path):
    payload, names = tmp_path / "payload.zip", ("beside.py", "inner/__init__.py", "inner/deep.py")
    with zipfile.ZipFile(payload, "w") as archive:
        archive.writestr("ours/__init__.py", "")
        archive.write(ROOT / "plugins/module_utils/_core/startup.py", "ours/startup.py")
        for name in names:
            archive.writestr(f"ours/{name}", f"VALUE = {name!r}")
    done = subprocess.run([sys.executable, "-c", PROGRAM, payload], capture_output=True, check=True)
    assert json.loads(done.stdout) == {f"{payload}/ours/{name}": [1, name] for name in names}
