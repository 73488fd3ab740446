package host

import (
	"bytes"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"sync"
	"unicode/utf8"

	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/skill/frontmatter"
)

// File is the raw content of a skill's file. It is not decoded, because hosts decode the same bytes differently.
type File struct {
	document  frontmatter.Document // the frontmatter and the start of the body, which is all that hosts list
	checksum  uint32               // of the whole file, to detect copies
	Info      fs.FileInfo
	IsSymlink bool
	Err       error
}

// readFile calls checkSymlink, unless it is nil, before it follows a symlink at path.
func readFile(path string, checkSymlink func(string) error) *File {
	f := &File{}
	entry, err := os.Lstat(path)
	if f.Err = err; err != nil {
		return f
	}
	f.IsSymlink = entry.Mode()&fs.ModeSymlink != 0
	if f.IsSymlink && checkSymlink != nil {
		f.Err = checkSymlink(path)
	}
	if f.Err != nil {
		return f
	}
	var file *os.File
	file, f.Info, f.Err = textfile.Open(path)
	if f.Err != nil {
		return f
	}
	defer file.Close()
	buffer := buffers.Get().(*[skill.MaxFileBytes]byte)
	defer buffers.Put(buffer)
	raw := buffer[:min(f.Info.Size(), skill.MaxFileBytes)]
	_, f.Err = io.ReadFull(file, raw)
	f.document.Text = string(raw[:findHeadLength(raw)])
	f.checksum = crc32.ChecksumIEEE(raw)
	f.document.HasInvalidUTF8 = int64(len(raw)) == f.Info.Size() && !utf8.Valid(raw)
	return f
}

var buffers = sync.Pool{New: func() any { return new([skill.MaxFileBytes]byte) }}

// findHeadLength returns the number of bytes of raw to retain: all of them, unless the frontmatter has a closing line.
func findHeadLength(raw []byte) int {
	const opening = 1 << 10
	for offset := 0; ; {
		next := bytes.Index(raw[offset:], []byte("\n---"))
		if next < 0 {
			return len(raw)
		}
		offset += next + len("\n---")
		if bytes.HasPrefix(raw[offset:], []byte("\n")) || bytes.HasPrefix(raw[offset:], []byte("\r\n")) {
			return min(len(raw), len(raw)-len(bytes.TrimLeft(raw[offset:], " \t\r\n"))+opening)
		}
	}
}

// Size returns the file's length in bytes.
func (f *File) Size() int64 {
	if f.Info == nil {
		return 0
	}
	return f.Info.Size()
}
