package trust

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/skillroute/skillroute/internal/fsutil/textfile"
)

// diskCache stores lists of string fields by key. Every route reads it, so its format needs no reflection. Keys share
// cacheFileCount files, because one file per key would waste most of a disk block.
type diskCache struct {
	dir     string
	buildID string // differs between builds, so that a build never reuses another's reports
}

const (
	cacheFileCount = 1024
	// A file's oldest records are evicted beyond these limits, so that records of deleted skills do not accumulate.
	maxRecordsPerFile = 256
	maxBytesPerFile   = 32 << 20
	checksumBytes     = 4
)

// A record is one length-prefixed field of a cache file. It contains a checksum and then fields: the build ID, the key
// and the saved values.
type record []byte

func appendField[T string | record](to []byte, field T) []byte {
	return append(binary.AppendUvarint(to, uint64(len(field))), field...)
}

// splitFields yields the length-prefixed fields of raw. It stops at a truncated field.
func splitFields(raw []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for {
			size, width := binary.Uvarint(raw)
			if width <= 0 || size > uint64(len(raw)-width) || !yield(raw[width:width+int(size)]) {
				return
			}
			raw = raw[width+int(size):]
		}
	}
}

func (r record) hasPrefix(fields []byte) bool {
	return len(r) >= checksumBytes && bytes.HasPrefix(r[checksumBytes:], fields)
}

func (r record) hasValidChecksum() bool {
	return binary.LittleEndian.Uint32(r) == crc32.ChecksumIEEE(r[checksumBytes:])
}

func (c diskCache) getFilePath(key string) string {
	return filepath.Join(c.dir, strconv.Itoa(int(crc32.ChecksumIEEE([]byte(key))%cacheFileCount)))
}

// loadFields returns the fields saved under key by this build, or nil.
func (c diskCache) loadFields(key string) (fields []string) {
	if c.dir == "" {
		return nil
	}
	raw, _ := textfile.ReadBytes(c.getFilePath(key), 2*maxBytesPerFile)
	header := appendField(appendField(nil, c.buildID), key)
	for r := range splitFields(raw) {
		if record(r).hasPrefix(header) && record(r).hasValidChecksum() {
			fields = nil // the last record wins if two processes saved concurrently
			for field := range splitFields(r[checksumBytes+len(header):]) {
				fields = append(fields, string(field))
			}
		}
	}
	return fields
}

// saveFields stores fields under key. It ignores errors, because a missing record only causes another scan. It does not
// lock, sync or rename, because the checksum rejects a record that a race or a crash has corrupted.
func (c diskCache) saveFields(key string, fields []string) {
	if c.dir == "" {
		return
	}
	buildPrefix := appendField(nil, c.buildID)
	header := appendField(slices.Clip(buildPrefix), key)
	newRecord := append(make(record, checksumBytes), header...)
	for _, field := range fields {
		newRecord = appendField(newRecord, field)
	}
	binary.LittleEndian.PutUint32(newRecord, crc32.ChecksumIEEE(newRecord[checksumBytes:]))

	raw, err := textfile.ReadBytes(c.getFilePath(key), 2*maxBytesPerFile)
	if err != nil && os.MkdirAll(c.dir, 0o700) != nil {
		return
	}
	var retained []byte
	records := slices.Collect(splitFields(raw))
	for _, r := range records[max(len(records)-maxRecordsPerFile, 0):] {
		if r := record(r); r.hasPrefix(buildPrefix) && !r.hasPrefix(header) && r.hasValidChecksum() &&
			len(retained)+len(r) < maxBytesPerFile {
			retained = appendField(retained, r)
		}
	}
	// If no record is evicted, append, which preserves records that other processes save concurrently.
	mode := os.O_TRUNC
	if len(retained) == len(raw) && !errors.Is(err, textfile.ErrTooLarge) {
		mode = os.O_APPEND
		retained = nil
	}
	file, err := os.OpenFile(c.getFilePath(key), os.O_WRONLY|os.O_CREATE|syscall.O_NONBLOCK|mode, 0o600)
	if err == nil {
		_, _ = file.Write(appendField(retained, newRecord))
		file.Close()
	}
}
