package pyc

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
)

var errMalformed = errors.New("malformed or unsupported marshal data")

const (
	maxNesting    = 500
	referenceFlag = 0x80
)

// The fields of a code object: i is a 32-bit integer, o an object, and f the file name, which is not compared.
const (
	codeLayoutBefore311 = "iiiiii" + "oooooo" + "fo" + "io"
	codeLayout          = "iiiii" + "ooooo" + "foo" + "ioo"
)

type digest = [sha256.Size]byte

// computeCanonicalDigest hashes a marshalled code object of Python 3.minor. The result does not depend on which
// objects were shared or interned, which varies between processes that compile the same source.
func computeCanonicalDigest(data []byte, minor int) (digest, error) {
	r := &reader{data: data, codeLayout: codeLayout}
	if minor < 11 {
		r.codeLayout = codeLayoutBefore311
	}
	sum := r.readObject(0)
	if r.failed || len(r.data) > 0 {
		return digest{}, errMalformed
	}
	return sum, nil
}

type reader struct {
	data       []byte
	codeLayout string
	references []digest // zero while the object is being read
	failed     bool
}

func (r *reader) readBytes(count int) []byte {
	if count < 0 || count > len(r.data) {
		r.failed = true
		return nil
	}
	result := r.data[:count]
	r.data = r.data[count:]
	return result
}

// readInteger reads a little-endian integer of size 1, which is unsigned, or 4, which is signed.
func (r *reader) readInteger(size int) int {
	var padded [4]byte
	copy(padded[:], r.readBytes(size))
	return int(int32(binary.LittleEndian.Uint32(padded[:])))
}

func (r *reader) readObject(depth int) digest {
	typeCode := byte(r.readInteger(1))
	if depth > maxNesting {
		r.failed = true
	}
	if r.failed {
		return digest{}
	}
	if typeCode == 'r' {
		index := r.readInteger(4)
		if index < 0 || index >= len(r.references) || r.references[index] == (digest{}) {
			r.failed = true
			return digest{}
		}
		return r.references[index]
	}
	index := len(r.references)
	// Python ignores the flag on singletons, so accepting it would number later references differently.
	isReferenced := typeCode&referenceFlag != 0
	typeCode &^= referenceFlag
	if isReferenced {
		r.references = append(r.references, digest{})
		r.failed = strings.IndexByte("NFT.", typeCode) >= 0
	}
	kind, payload := r.readPayload(typeCode, depth)
	sum := sha256.Sum256(append([]byte{kind}, payload...))
	if isReferenced {
		r.references[index] = sum
	}
	return sum
}

// readPayload returns one kind for all encodings of a type, and the value or the digests of its items.
func (r *reader) readPayload(typeCode byte, depth int) (kind byte, payload []byte) {
	switch typeCode {
	case 'N', 'F', 'T', '.':
		return typeCode, nil
	case 'i':
		return typeCode, r.readBytes(4)
	case 'g':
		return typeCode, r.readBytes(8)
	case 'y':
		return typeCode, r.readBytes(16)
	case 'l':
		signedCount := r.readInteger(4)
		digits := r.readBytes(2 * max(signedCount, -signedCount))
		return typeCode, append(binary.AppendVarint(nil, int64(signedCount)), digits...)
	case 's':
		return typeCode, r.readBytes(r.readInteger(4))
	case 'u', 't':
		return 'u', r.readBytes(r.readInteger(4))
	case 'a', 'A':
		return 'a', r.readBytes(r.readInteger(4))
	case 'z', 'Z':
		return 'a', r.readBytes(r.readInteger(1))
	case '(':
		return '(', bytes.Join(r.readItems(r.readInteger(4), depth), nil)
	case ')':
		return '(', bytes.Join(r.readItems(r.readInteger(1), depth), nil)
	case ':':
		return typeCode, bytes.Join(r.readItems(3, depth), nil)
	case '>':
		items := r.readItems(r.readInteger(4), depth)
		slices.SortFunc(items, bytes.Compare)
		return typeCode, bytes.Join(items, nil)
	case 'c':
		return typeCode, r.readCode(depth)
	}
	r.failed = true
	return typeCode, nil
}

func (r *reader) readItems(count, depth int) (items [][]byte) {
	for len(items) < count && !r.failed {
		sum := r.readObject(depth + 1)
		items = append(items, sum[:])
	}
	return items
}

func (r *reader) readCode(depth int) (payload []byte) {
	for _, field := range r.codeLayout {
		if field == 'i' {
			payload = append(payload, r.readBytes(4)...)
			continue
		}
		sum := r.readObject(depth + 1)
		if field == 'o' {
			payload = append(payload, sum[:]...)
		}
	}
	return payload
}
