# Sourced by the steps that need a recent Node.js. node_in DIR VERSION puts that version or a later one
# in DIR/bin, and first on PATH. It is the machine's own if that will do, and otherwise conda-forge's.
node_in() {
  if [ ! -x "$1/bin/node" ]; then
    rm -rf "$1"
    if [ "$(node -p 'parseInt(process.versions.node)' 2>/dev/null || echo 0)" -ge "$2" ]; then
      mkdir -p "$1/bin"
      ln -s "$(command -v node)" "$(command -v npm)" "$(command -v npx)" "$1/bin"
    elif command -v micromamba >/dev/null; then
      micromamba create --quiet --yes --prefix "$1" --channel conda-forge "nodejs=$2"
    else
      echo "This step needs Node.js $2 or later, or micromamba to install it." >&2
      return 1
    fi
  fi
  export PATH="$1/bin:$PATH"
}
