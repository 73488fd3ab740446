//go:build unix

package confine

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
)

func TestCheckSymlink_Worktree(t *testing.T) {
	home := testutil.NewHome(t)
	target := home.Write("main/SKILL.md", "")
	home.Write("main/.git/worktrees/fix/commondir", "../..")
	home.Write("fix/.git", "gitdir: ../main/.git/worktrees/fix")
	home.Write("archive/.git", "gitdir: metadata")
	home.Write("archive/metadata/commondir", "../../../main/.git")
	for dir, expected := range map[string]error{"fix": nil, "archive": ErrForbiddenTarget} {
		symlink := home.Path(dir + "/SKILL.md")
		testutil.Check(t, os.Symlink(target, symlink))
		err := RepositoryOnly.CheckSymlink(symlink)
		if !errors.Is(err, expected) {
			t.Errorf("%s: %v, expected %v", dir, err, expected)
		}
	}
}

// The kernel follows a chain whose resolved path exceeds PATH_MAX, although filepath.EvalSymlinks fails on it.
func TestCheckSymlink_ResolvedPathTooLong(t *testing.T) {
	const depth = 20
	home := testutil.NewHome(t)
	outside := home.Write("private.md", "")
	dir := filepath.Dir(home.Write("clone/.git", ""))
	symlink, longName := filepath.Join(dir, "SKILL.md"), strings.Repeat("d", 250)
	for range depth {
		testutil.Check(t, os.Mkdir(filepath.Join(dir, longName), 0o755))
		testutil.Check(t, os.Symlink(longName, filepath.Join(dir, "s")))
		dir = filepath.Join(dir, "s")
	}
	testutil.Check(t, os.Symlink(outside, filepath.Join(dir, "out")))
	testutil.Check(t, os.Symlink(strings.Repeat("s/", depth)+"out", symlink))
	_, err := os.Stat(symlink)
	testutil.Check(t, err)
	err = RepositoryOnly.CheckSymlink(symlink)
	if !errors.Is(err, ErrForbiddenTarget) {
		t.Errorf("error %v, expected %v", err, ErrForbiddenTarget)
	}
}
