# Test the web page in real Chromium.
. .ci/apt.sh
command -v "${CHROMIUM:-chromium}" >/dev/null || apt_install chromium fonts-dejavu-core
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
go build -o "$scratch/skillroute" ./cmd/skillroute
cd test/page
npm ci --silent --no-audit --no-fund --ignore-scripts
SKILLROUTE_BINARY="$scratch/skillroute" node --test --test-reporter=spec page.test.js
