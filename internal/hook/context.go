package hook

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/search/prompt"
	"github.com/skillroute/skillroute/internal/technology"
	"github.com/skillroute/skillroute/internal/transcript"
)

// BuildContext returns the context of a prompt typed in workDir. A transcript that cannot be read adds nothing to it.
func BuildContext(request, workDir, transcriptPath string) router.Context {
	cacheDir := userdirs.Cache()
	if cacheDir != "" {
		cacheDir = filepath.Join(cacheDir, "technologies")
	}
	context := router.Context{
		Technologies: technology.Detect(workDir, cacheDir),
		Conversation: router.SummarizeTranscript(transcript.ReadTail(transcriptPath), request),
	}
	typed, _ := prompt.SplitPasted(request)
	context.FileTypes = findFileTypes(typed)
	dirs := strings.Split(filepath.ToSlash(workDir), "/")
	context.WorkspaceHints = dirs[max(len(dirs)-3, 1):]
	return context
}

// findFileTypes returns the extension of each file name in text.
func findFileTypes(text string) (extensions []string) {
	for word := range strings.FieldsSeq(text) {
		word = strings.Trim(word, "@`\"'()[]<>,;:!?.")
		extension := strings.ToLower(filepath.Ext(word))
		isExtension := len(extension) > 1 && len(extension) <= 9 && unicode.IsLetter(rune(extension[1]))
		if isExtension && !strings.Contains(word, "://") && !slices.Contains(extensions, extension) {
			extensions = append(extensions, extension)
		}
	}
	return extensions
}
