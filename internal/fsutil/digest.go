package fsutil

import (
	"crypto/sha256"
	"encoding/hex"
)

// ComputeDigest returns the SHA-256 of content in lower-case hexadecimal. Approvals, undo records and file names
// store these digests, so the algorithm and the encoding cannot change.
func ComputeDigest[Content string | []byte](content Content) string {
	return ComputeShortDigest(content, 2*sha256.Size)
}

// ComputeShortDigest returns the first digitCount hexadecimal digits of ComputeDigest(content).
func ComputeShortDigest[Content string | []byte](content Content, digitCount int) string {
	sum := sha256.Sum256([]byte(content))
	return hex.EncodeToString(sum[:])[:digitCount]
}
