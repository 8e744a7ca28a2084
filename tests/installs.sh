#!/usr/bin/env bash
# Installs the last commit into new environments, from a wheel and from a git URL, and runs it
# outside the checkout. The second has no DGL, as on Python 3.12 or Windows.
set -euo pipefail
checkout="$(cd "$(dirname "$0")/.." && pwd)"
work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT
cd "$work"

install() {
  "${PYTHON:-python3}" -m venv "$1"
  "$1/bin/pip" install --quiet --no-compile --constraint "$checkout/constraints.txt" "$2"
  mkdir "$1/elsewhere"
}

run() (
  cd "$1/elsewhere"
  ../bin/hetero-experts
  PYTHONPATH="$checkout" ../bin/python -c \
    "from pathlib import Path; from tests.generated import *; write_library(Path('mine'))"
  ../bin/hetero-experts --params dataset=mine/graph.yml
  ../bin/hetero-experts --pipelines prediction --params dataset=mine/graph.yml
)

git clone --quiet "$checkout" clone
"${PYTHON:-python3}" -m pip wheel --quiet --no-deps ./clone
install wheel ./hetero_experts-*.whl
run wheel

install git "git+file://$checkout"
git/bin/pip uninstall --quiet --yes dgl
run git
cd git/elsewhere
../bin/hetero-experts --pipelines study --params study=smoke
../bin/hetero-experts --pipelines hope --params hope.backbone=rgcn >refusal 2>&1 || true
grep "needs DGL" refusal
echo "Both installations work."
