# Sourced by the steps that need PostgreSQL. Installs Debian's server if it is missing, starts a
# scratch cluster that listens only on a socket in its own directory, and stops it when the step ends.
# Sets SKILLROUTE_TEST_POSTGRES to its address.
. .ci/apt.sh
compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || apt_install postgresql
postgres_bin=$(dirname "$(compgen -G '/usr/lib/postgresql/*/bin/initdb' | sort -V | tail -1)")
postgres_dir=$(mktemp -d /tmp/skillroute-postgres.XXXXXX)
as_owner=()
if [ "$(id -u)" = 0 ]; then # the server refuses to run as root
  chown postgres "$postgres_dir"
  as_owner=(runuser -u postgres --)
fi
postgres_run() { (cd / && "${as_owner[@]}" "$postgres_bin/$1" -D "$postgres_dir/data" "${@:2}" >/dev/null); }
trap 'postgres_run pg_ctl -m immediate stop || true; rm -rf "$postgres_dir"' EXIT
postgres_run initdb -U skillroute -A trust -E UTF8 --no-locale --no-sync
postgres_run pg_ctl -w -l "$postgres_dir/log" -o "-c listen_addresses= -k $postgres_dir" start
export SKILLROUTE_TEST_POSTGRES="postgres://skillroute@/postgres?host=$postgres_dir&sslmode=disable"
