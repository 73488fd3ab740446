package detect

import (
	"encoding/binary"
	"unicode/utf8"
	"unsafe"
)

// byteKind is a byte's character class, for the loops that visit every byte of a text.
type byteKind uint8

const (
	alphanumeric     byteKind = 1 << iota
	pathPunctuation           // . / _, of which a path, an address or a variable's name has at least one
	otherPunctuation          // the other punctuation in those
	inToken                   // any other byte of a token

	inPath = alphanumeric | pathPunctuation | otherPunctuation
)

var byteKinds = func() (kinds [256]byteKind) {
	for kind, members := range [...]string{
		alphanumeric:    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
		pathPunctuation: "./_", otherPunctuation: `-~$@:%?=&\`, inToken: "!,;|'",
	} {
		for i := range len(members) {
			kinds[members[i]] = byteKind(kind)
		}
	}
	for c := utf8.RuneSelf; c < len(kinds); c++ {
		kinds[c] = inToken
	}
	return kinds
}()

func isAlphanumeric(c byte) bool { return byteKinds[c]&alphanumeric != 0 }

// lowerASCII lower-cases only ASCII letters, so that byte offsets are preserved.
func lowerASCII(text string) string {
	const ones = 0x0101010101010101
	lower := make([]byte, len(text)+8)
	copy(lower, text)
	for rest := lower; len(rest) >= 8; rest = rest[8:] {
		eight := binary.LittleEndian.Uint64(rest)
		low := eight & (0x7f * ones)
		isUpper := (low + (0x80-'A')*ones) &^ (low + (0x7f-'Z')*ones) &^ eight & (0x80 * ones)
		binary.LittleEndian.PutUint64(rest, eight|isUpper>>2)
	}
	return unsafe.String(&lower[0], len(text))
}
