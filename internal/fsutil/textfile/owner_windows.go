package textfile

import (
	"io/fs"
	"os"
)

// copyOwner does nothing, since a new file inherits its directory's access rights.
func copyOwner(*os.File, fs.FileInfo) {}
