# Lint and type-check the training and benchmark scripts. The SDK has a step of its own.
tools="$TOOLS/python-lint"
[ -d "$tools" ] || python3 -m venv "$tools"
"$tools/bin/pip" install -q --disable-pip-version-check ruff==0.17.9 mypy==2.5.0 numpy==2.6.0
"$tools/bin/ruff" check train bench
"$tools/bin/ruff" format --check train bench
# PyTorch and the engines are too large to install for their types.
"$tools/bin/mypy" --disallow-untyped-defs --ignore-missing-imports train bench/*.py
