# Run two replicas of the server on a real PostgreSQL, and the server's own tests on it too.
. .ci/postgres.sh
go test -tags integration -count=1 ./test/serve ./internal/httpserver
