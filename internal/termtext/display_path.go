package termtext

import (
	"os"
	"strings"

	"github.com/skillroute/skillroute/internal/config/userdirs"
)

// DisplayPath is Path, but returns a path below the working directory relative to it.
func DisplayPath(path string) string {
	if dir, err := os.Getwd(); err == nil && dir != userdirs.Home() {
		path = strings.TrimPrefix(path, dir+string(os.PathSeparator))
	}
	return Path(path)
}
