# Run setup, the hook, sync and eject with five real agent hosts, offline against a scripted model.
test/connect/install.sh
go test -tags integration -count 1 -timeout 20m ./test/connect
