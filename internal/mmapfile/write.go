package mmapfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
)

// Writer writes sections sequentially. Write returns its first error.
type Writer struct {
	out       *bufio.Writer
	size      int
	checksums []uint32
	ends      []uint64
}

// Write writes a whole file, whose sections come from fill.
func Write(out io.Writer, version string, fill func(*Writer)) error {
	w := &Writer{out: bufio.NewWriterSize(out, 256<<10)}
	fill(w)
	ends := Cast[byte](w.ends)
	footer := binary.NativeEndian.AppendUint32(nil, uint32(len(w.ends)))
	for _, trailer := range [][]byte{Cast[byte](w.checksums), ends,
		binary.NativeEndian.AppendUint32(footer, computeFooterChecksum(version, ends))} {
		_, _ = w.out.Write(trailer)
	}
	return w.out.Flush()
}

// NewInMemory builds a File that is not stored on disk.
func NewInMemory(fill func(*Writer)) *File {
	var content bytes.Buffer
	_ = Write(&content, "", fill) // a bytes.Buffer cannot fail
	file, _ := FromBytes(content.Bytes(), "")
	return file
}

func (w *Writer) writeBytes(content []byte) {
	_, _ = w.out.Write(content)
	for len(content) > 0 {
		if w.size%blockBytes == 0 {
			w.checksums = append(w.checksums, 0)
		}
		n, sum := min(len(content), blockBytes-w.size%blockBytes), &w.checksums[len(w.checksums)-1]
		*sum = crc32.Update(*sum, crc32.IEEETable, content[:n])
		content = content[n:]
		w.size += n
	}
}

func (w *Writer) writeSection(content func()) {
	w.writeBytes(make([]byte, computePadding(w.size)))
	content()
	w.ends = append(w.ends, uint64(w.size))
}

// WriteArray adds a section for NextArray.
func WriteArray[T any](w *Writer, values []T) {
	w.writeSection(func() { w.writeBytes(Cast[byte](values)) })
}

// WriteTable adds a section of n strings for NextTable.
func WriteTable[S string | []byte](w *Writer, n int, item func(i int) S) {
	bounds := make([]uint64, n+1)
	w.writeSection(func() {
		for i := range n {
			content := []byte(item(i))
			w.writeBytes(content)
			bounds[i+1] = bounds[i] + uint64(len(content))
		}
	})
	WriteArray(w, bounds)
}
