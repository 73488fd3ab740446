# Install the last commit from a release archive and from a clone, and route with each.
go test -tags integration -count=1 -timeout 20m ./test/release
