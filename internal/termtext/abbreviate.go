package termtext

import (
	"fmt"
	"strings"

	"github.com/skillroute/skillroute/internal/config/userdirs"
)

// Path is Line for a path, with ~ for the home directory.
func Path(path string) string { return Line(userdirs.Abbreviate(path)) }

// SummarizeList is Line for a list: the first few names, and the count of the others.
func SummarizeList(names []string) string {
	const shownCount = 4
	if len(names) > shownCount+1 {
		return fmt.Sprintf("%s and %d more", SummarizeList(names[:shownCount]), len(names)-shownCount)
	}
	return Line(strings.Join(names, ", "))
}
