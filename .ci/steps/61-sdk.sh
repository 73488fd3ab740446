# Lint the Python SDK, then test it as users get it: a wheel built from the source distribution,
# installed in a clean environment, with no Go on PATH.
tools="$TOOLS/python-sdk"
[ -d "$tools" ] || python3 -m venv "$tools"
"$tools/bin/pip" install -q --disable-pip-version-check ruff==0.17.9 mypy==2.5.0 build==1.6.1 hatchling==1.33.0 openapi-spec-validator==0.9.0
"$tools/bin/openapi-spec-validator" internal/httpserver/openapi.yaml
cd sdk/python
"$tools/bin/ruff" check .
"$tools/bin/ruff" format --check .
"$tools/bin/mypy"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$tools/bin/python" -m build -q --no-isolation --outdir "$scratch" .
python3 -m venv "$scratch/clean"
"$scratch/clean/bin/pip" install -q --disable-pip-version-check "$scratch"/*.whl pytest==9.2.0
cd "$scratch"
env -i PATH=/usr/bin:/bin clean/bin/python -m pytest -q -p no:cacheprovider "$OLDPWD/tests"
