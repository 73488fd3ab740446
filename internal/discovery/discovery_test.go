package discovery

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
)

// createTree creates each of the space-separated paths under a new root. "link>target" is a symlink.
func createTree(t *testing.T, paths string) (root string) {
	t.Helper()
	root = filepath.Join(t.TempDir(), "root")
	for path := range strings.FieldsSeq(paths) {
		link, target, isSymlink := strings.Cut(filepath.FromSlash(path), ">")
		if !isSymlink {
			testutil.Check(t, os.MkdirAll(filepath.Join(root, path), 0o755))
		} else if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Skipf("cannot create a symlink: %v", err)
		}
	}
	return root
}

func formatPaths(root string, paths []string) string {
	relative := make([]string, len(paths))
	for i, path := range paths {
		relative[i] = filepath.ToSlash(testutil.Must(filepath.Rel(root, path)))
	}
	return strings.Join(relative, " ")
}

func TestWalk(t *testing.T) {
	type dir = Dir[struct{}]
	for _, test := range []struct {
		name, tree        string
		maxDepth, maxDirs int
		visitAliases      bool
		expected          string // ends with "|" and the first skipped path if a limit is reached
	}{
		{"breadth first", "a/x b/y", 9, 9, false, ". a b a/x b/y"},
		{"filter", "a excluded/x", 9, 9, false, ". a"},
		{"depth limit", "a/b/c", 1, 9, false, ". a | a/b"},
		{"directory limit", "a/x a/y", 9, 2, false, ". a | a/x"},
		{"directory before its alias", "b/x a>b", 9, 9, false, ". b b/x"},
		{"aliases", "b/x a>b", 9, 9, true, ". a b a/x"},
		{"symlinks to ancestors", "a a/up>.. a/out>../.. a/self>.", 9, 9, true, ". a"},
		{"mutual symlinks", "a b a/x>../b b/y>../a", 9, 9, true, ". a b a/x b/y"},
		{"dangling symlink", "a b>missing", 9, 9, false, ". b(dangling) a"},
		{"symlink out of a repository", ".git ../outside/x a>../outside", 9, 9, false, ". .git a(forbidden)"},
	} {
		t.Run(test.name, func(t *testing.T) {
			root := createTree(t, test.tree)
			var visited []string
			firstSkipped := Walk(root, Options[struct{}]{
				MaxDepth:      test.maxDepth,
				MaxDirs:       test.maxDirs,
				IsRootTrusted: true,
				VisitAliases:  test.visitAliases,
				Read:          func(d *dir) []fs.DirEntry { return testutil.Must(os.ReadDir(d.Path)) },
				ShouldEnter:   func(_ *dir, entry fs.DirEntry) bool { return entry.Name() != "excluded" },
				Visit: func(d *dir) {
					visited = append(visited, d.Path+map[State]string{Forbidden: "(forbidden)"}[d.State])
					for _, child := range d.Children {
						if child.State == Dangling {
							visited = append(visited, child.Path+"(dangling)")
						}
					}
				},
			})
			actual := formatPaths(root, visited)
			if firstSkipped != "" {
				actual += " | " + formatPaths(root, []string{firstSkipped})
			}
			testutil.AssertEqual(t, actual, test.expected)
		})
	}
}

func TestFindDirs(t *testing.T) {
	root := createTree(t, "b/.claude/.claude a/deep/.claude .git/.claude node_modules/x/.claude alias>b")
	testutil.AssertEqual(t, formatPaths(root, FindDirs(root, ".claude")), "a/deep/.claude b/.claude")
}
