package trust

import (
	"encoding/binary"
	"io"
	"math/bits"
	"path"
	"strings"
)

// bytecodeHeaderSize is the length of a .pyc header (PEP 552).
const bytecodeHeaderSize = 16

// findBytecodeSource returns the source of a file under __pycache__, if the file's header names that source as it is
// now. Python then runs the bytecode without reading the source.
func (s *directoryScan) findBytecodeSource(name string, content []byte) (source []byte, found bool) {
	dir, base := path.Split(name)
	isBytecode := path.Base(dir) == "__pycache__" && path.Ext(base) == ".pyc"
	if !isBytecode || len(content) < bytecodeHeaderSize || string(content[2:4]) != "\r\n" {
		return nil, false
	}
	module, _, _ := strings.Cut(base, ".")
	opened, info, err := openSkillFile(s.root, File{Path: path.Join(dir, "..", module+".py")})
	if err != nil {
		return nil, false
	}
	defer opened.Close()
	source, err = io.ReadAll(io.LimitReader(opened, maxScannedPerFile))
	readWord := func(offset int) uint32 { return binary.LittleEndian.Uint32(content[offset:]) }
	if readWord(4) == 0 {
		return source, readWord(8) == uint32(info.ModTime().Unix()) && readWord(12) == uint32(info.Size())
	}
	if err != nil || int64(len(source)) != info.Size() {
		return nil, false
	}
	// Python changed from SipHash-2-4 to SipHash-1-3 in 3.11.
	key, expected := uint64(readWord(0)), binary.LittleEndian.Uint64(content[8:])
	return source, sipHash(key, source, 1, 3) == expected || sipHash(key, source, 2, 4) == expected
}

// sipHash is SipHash with the second half of the key zero, as Python hashes a source file.
func sipHash(key uint64, data []byte, perWord, final int) uint64 {
	v0, v1 := key^0x736f6d6570736575, uint64(0x646f72616e646f6d)
	v2, v3 := key^0x6c7967656e657261, uint64(0x7465646279746573)
	rounds := func(n int) {
		for range n {
			v0, v2 = v0+v1, v2+v3
			v1, v3 = bits.RotateLeft64(v1, 13)^v0, bits.RotateLeft64(v3, 16)^v2
			v0, v2 = bits.RotateLeft64(v0, 32)+v3, v2+v1
			v1, v3 = bits.RotateLeft64(v1, 17)^v2, bits.RotateLeft64(v3, 21)^v0
			v2 = bits.RotateLeft64(v2, 32)
		}
	}
	padded := make([]byte, len(data)/8*8+8)
	copy(padded, data)
	padded[len(padded)-1] = byte(len(data))
	for ; len(padded) > 0; padded = padded[8:] {
		word := binary.LittleEndian.Uint64(padded)
		v3 ^= word
		rounds(perWord)
		v0 ^= word
	}
	v2 ^= 0xff
	rounds(final)
	return v0 ^ v1 ^ v2 ^ v3
}
