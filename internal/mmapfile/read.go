// Package mmapfile owns the format of cache files: checksummed sections that are memory-mapped and read without
// copying.
//
// A block's checksum is verified when the block is first read, so opening a file takes constant time. A read of a
// corrupt block panics, and Guard converts that panic to ErrCorrupt. Numbers are in native byte order.
package mmapfile

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"unsafe"

	"github.com/edsrzf/mmap-go"

	"github.com/skillroute/skillroute/internal/fsutil/textfile"
)

// ErrCorrupt reports a file that is truncated, modified, or of another version.
var ErrCorrupt = errors.New("the index is corrupt or outdated")

// A file consists of its sections, a checksum for each block of them, the end offset of each section, and a footer
// with the section count and a checksum of the version and the end offsets.
const (
	blockBytes  = 4096
	footerBytes = 8
	alignment   = 8
)

// File is an open file. Slices read from it are valid while it is reachable.
type File struct {
	data      []byte
	checksums []byte
	ends      []byte
	verified  []atomic.Uint32
	next      int // the offset of the next section
}

// Open maps the file at path, which must have been written with the same version.
func Open(path, version string) (*File, error) {
	source, _, err := textfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	mapping, err := mmap.Map(source, mmap.RDONLY, 0)
	if err != nil {
		return nil, err
	}
	file, err := FromBytes(mapping, version)
	if err != nil {
		return nil, errors.Join(err, mapping.Unmap())
	}
	runtime.AddCleanup(file, func(m mmap.MMap) { _ = m.Unmap() }, mapping)
	return file, nil
}

// FromBytes is Open for content in memory.
func FromBytes(content []byte, version string) (*File, error) {
	footer := len(content) - footerBytes
	if footer < 0 {
		return nil, ErrCorrupt
	}
	endsOffset := footer - 8*int(binary.NativeEndian.Uint32(content[footer:]))
	if endsOffset < 0 || endsOffset >= footer ||
		computeFooterChecksum(version, content[endsOffset:footer]) != binary.NativeEndian.Uint32(content[footer+4:]) {
		return nil, ErrCorrupt
	}
	size := int(binary.NativeEndian.Uint64(content[footer-8:]))
	blocks := (size + blockBytes - 1) / blockBytes
	if size < 0 || size > endsOffset || size+4*blocks != endsOffset {
		return nil, ErrCorrupt
	}
	return &File{data: content[:size], checksums: content[size:endsOffset], ends: content[endsOffset:footer],
		verified: make([]atomic.Uint32, blocks/32+1)}, nil
}

func computeFooterChecksum(version string, ends []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE([]byte(version)), crc32.IEEETable, ends)
}

// Verify checks the whole file, after which no read panics.
func (f *File) Verify() error {
	return Guard(func() { f.readVerified(0, len(f.data)) })
}

// readVerified returns the bytes from start to end after verifying their blocks. All reads go through it.
func (f *File) readVerified(start, end int) []byte {
	for block := start / blockBytes; block*blockBytes < end; block++ {
		word, bit := &f.verified[block/32], uint32(1)<<(block%32)
		if word.Load()&bit != 0 {
			continue
		}
		content := f.data[block*blockBytes : min((block+1)*blockBytes, len(f.data))]
		if crc32.ChecksumIEEE(content) != binary.NativeEndian.Uint32(f.checksums[4*block:]) {
			panic(ErrCorrupt)
		}
		word.Or(bit)
	}
	return f.data[start:end]
}

// Guard calls reads, and returns ErrCorrupt if it reads a corrupt block or a file that was truncated while mapped.
func Guard(reads func()) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		_, fault := cause.(interface{ Addr() uintptr })
		if failure, _ := cause.(error); fault || errors.Is(failure, ErrCorrupt) {
			err = ErrCorrupt
		} else if cause != nil {
			panic(cause)
		}
	}()
	reads()
	return nil
}

// Array is a section of fixed-size values without pointers.
type Array[T any] struct {
	file          *File
	start, length int
}

// NextArray returns the next section of f. Sections are read in the order in which they were written.
func NextArray[T any](f *File) Array[T] {
	if len(f.ends) == 0 {
		panic(ErrCorrupt)
	}
	start, end := f.next, int(binary.NativeEndian.Uint64(f.ends))
	f.ends = f.ends[8:]
	f.next = end + computePadding(end)
	return Array[T]{f, start, (end - start) / getElementSize[T]()}
}

// Len is the number of values.
func (a Array[T]) Len() int { return a.length }

// Slice returns the values from start up to end.
func (a Array[T]) Slice(start, end int) []T {
	if start < 0 || start > end || end > a.length {
		panic(ErrCorrupt)
	}
	return Cast[T](a.file.readVerified(a.start+start*getElementSize[T](), a.start+end*getElementSize[T]()))
}

// All returns every value.
func (a Array[T]) All() []T { return a.Slice(0, a.length) }

// At returns one value.
func (a Array[T]) At(i int) T {
	defer runtime.KeepAlive(a.file)
	return a.Slice(i, i+1)[0]
}

// Table is a section of byte strings.
type Table struct {
	content Array[byte]
	bounds  Array[uint64]
}

// NextTable returns the next section of f.
func NextTable(f *File) Table { return Table{NextArray[byte](f), NextArray[uint64](f)} }

// Len is the number of strings.
func (t Table) Len() int { return t.bounds.length - 1 }

// Bytes returns string i without copying it.
func (t Table) Bytes(i int) []byte {
	bounds := t.bounds.Slice(i, i+2)
	return t.content.Slice(int(bounds[0]), int(bounds[1]))
}

// String returns a copy of one string.
func (t Table) String(i int) string {
	defer runtime.KeepAlive(t.content.file)
	return string(t.Bytes(i))
}

// Strings returns a copy of every string, in one allocation.
func (t Table) Strings() []string {
	defer runtime.KeepAlive(t.content.file)
	content, bounds := string(t.content.All()), t.bounds.All()
	all := make([]string, t.Len())
	for i := range all {
		all[i] = content[bounds[i]:bounds[i+1]]
	}
	return all
}

// Cast reinterprets a slice of pointer-free values as a slice of another such type.
func Cast[To, From any](values []From) []To {
	if len(values) == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(&values[0])), len(values)*getElementSize[From]()/getElementSize[To]())
}

func getElementSize[T any]() int {
	var value T
	return int(unsafe.Sizeof(value))
}

func computePadding(offset int) int { return -offset & (alignment - 1) }
