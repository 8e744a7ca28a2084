"""Puts one deliberate error at a time into a copy of the equations, and sees whether a test fails.

python -m tests.mutations
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[1]
HEADS, CHOE = "tests/nn/test_heads.py", "tests/nn/choe"
# The error, the file, the right and the wrong code, and the tests that are to notice.
MUTATIONS = [
    ("HOPE 5: the lowest scores", "nn/heads/hope.py", "batch, dim=0)", "batch, 0, False)", HEADS),
    ("HOPE 6: no mask", "nn/heads/hope.py", ".exp()) * selected", ".exp())", HEADS),
    ("HOPE 9: with the diagonal", "nn/heads/hope.py", "diagonal=1", "diagonal=0", HEADS),
    (
        "SeHGNN: attention over the wrong axis",
        "nn/backbones/sehgnn.py",
        "softmax(-1)",
        "softmax(-2)",
        "tests/nn/test_backbones.py",
    ),
    (
        "R-GSN: the sign of β's argument",
        "nn/relational/rgsn.py",
        "(unit(sums) @",
        "(-unit(sums) @",
        "tests/nn/test_relational.py",
    ),
    (
        "Label channels: a node's own fold stays in",
        "data/channels/propagation.py",
        "= known[own], 0",
        "= known[own], known[own]",
        "tests/data/test_propagation.py",
    ),
    ("CHoE 4: no mask", "nn/choe/autoencoder.py", "[mask], features[mask])", ", features)", CHOE),
    ("CHoE 14: the sign", "nn/choe/routing.py", "positive - negative", "negative - positive", CHOE),
    ("CHoE 16: the sign", "nn/choe/routing.py", "exp(-balance", "exp(balance", CHOE),
    ("CHoE 20: the wrong axis", "nn/choe/prompts.py", ".softmax(-1)", ".softmax(0)", CHOE),
]


def failing_test(file, right, wrong, tests):
    """The first test that fails with this error, if any does."""
    with TemporaryDirectory() as folder:
        package = shutil.copytree(ROOT / "src/hetero_experts", Path(folder, "hetero_experts"))
        code = (package / file).read_text(encoding="utf-8")
        assert code.count(right) == 1, f"{file} has changed"
        (package / file).write_text(code.replace(right, wrong), encoding="utf-8")
        command = [sys.executable, "-m", "pytest", "-x", "-q", "--tb=no", tests]
        environment = os.environ | {"PYTHONPATH": folder}
        done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    return next(iter(re.findall(r"^FAILED (\S+)", done.stdout, re.MULTILINE)), None)


if __name__ == "__main__":
    caught = 0
    for error, *mutation in MUTATIONS:
        caught += bool(test := failing_test(*mutation))
        print(f"{error:<45} {test or 'NOT CAUGHT'}", flush=True)
    sys.exit(caught < len(MUTATIONS))
