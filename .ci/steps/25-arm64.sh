# Hold the arm64 kernels to the portable code, on an emulated processor that has only ARMv8.0.
. .ci/apt.sh
command -v qemu-aarch64 >/dev/null || apt_install qemu-user
GOARCH=arm64 go test -vet=asmdecl -exec 'qemu-aarch64 -cpu cortex-a53' ./internal/search/vector
