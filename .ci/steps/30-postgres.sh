# Run the tests of the store, and of what stands on it, again on a real PostgreSQL server.
. .ci/postgres.sh
go test -count=1 ./internal/store ./internal/usage ./internal/feedback/... ./internal/trust/toolgate
