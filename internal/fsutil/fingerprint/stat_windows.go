package fingerprint

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// Dir has no effect on Windows.
type Dir struct{}

// WithDir calls use with a Dir for dir.
func WithDir(_ string, use func(Dir)) { use(Dir{}) }

// fileBasicInfo is FILE_BASIC_INFO. Its first field aligns it, as the call requires.
type fileBasicInfo struct {
	created                    int64
	accessed, written, changed windows.Filetime
	attributes                 uint32
}

// readMetadata returns the metadata of path. It includes the change time, which os.Stat omits and which copying or
// extracting a file does not preserve.
func (Dir) readMetadata(path string) (metadata [4]int64, changed int64) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return metadata, 0
	}
	const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	file, err := windows.CreateFile(name, windows.FILE_READ_ATTRIBUTES, shareAll, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return metadata, 0
	}
	defer windows.CloseHandle(file)
	var info windows.ByHandleFileInformation
	if windows.GetFileInformationByHandle(file, &info) != nil {
		return metadata, 0
	}
	// A file system without a change time leaves it zero.
	var basic fileBasicInfo
	_ = windows.GetFileInformationByHandleEx(file, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)),
		uint32(unsafe.Sizeof(basic)))
	written := info.LastWriteTime.Nanoseconds()
	changed = written
	if basic.changed != (windows.Filetime{}) {
		changed = basic.changed.Nanoseconds()
	}
	return [4]int64{int64(info.FileSizeHigh)<<32 | int64(info.FileSizeLow), basic.created, written, changed}, changed
}
