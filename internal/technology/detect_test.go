package technology

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skillroute/skillroute/internal/testutil"
)

func assertDetected(t *testing.T, workDir, cacheDir, expected string) {
	t.Helper()
	if actual := strings.Join(Detect(workDir, cacheDir), " "); actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func TestDetect_DependencyFiles(t *testing.T) {
	for _, c := range []struct{ name, content, expected string }{
		{"package.json", "\ufeff" + `{"dependencies": {"@stripe/stripe-js": "1", "next": "1", "debug": "1"}}`,
			"javascript nextjs nodejs stripe"},
		{"package.json", `{"dependencies": [1`, "javascript nodejs"},
		{"pyproject.toml", "[project]\r\ndependencies = [\"Django>=5\", \"psycopg[binary]\"]\r\n",
			"django postgres python"},
		{"requirements.txt", "# flask\ntorch==2\n\n-r other.txt\n", "python pytorch"},
		{"Cargo.toml", "[dependencies]\ntokio = { version = \"1\" }\n", "rust tokio"},
		{"Gemfile", "gem 'rails', '~> 8'\n", "rails ruby"},
		{"go.mod", "module a\ngo 1.27\nrequire (\n\tgithub.com/spf13/cobra v1.0.0\n" +
			"\ta.b/c/dep v1.0.0 // indirect\n)\n", "cobra golang"},
	} {
		dir := t.TempDir()
		testutil.WriteFile(t, filepath.Join(dir, c.name), c.content)
		assertDetected(t, dir, "", c.expected)
	}
}

func TestDetect_CacheFollowsEdits(t *testing.T) {
	root, cacheDir := t.TempDir(), t.TempDir()
	workDir := filepath.Join(root, "api")
	testutil.WriteFile(t, filepath.Join(root, ".git", "HEAD"), "")
	testutil.WriteFile(t, filepath.Join(root, "main.tf"), "")
	testutil.WriteFile(t, filepath.Join(workDir, "requirements.txt"), "flask\n")
	time.Sleep(30 * time.Millisecond) // a fingerprint of a file that has just changed is not cached
	assertDetected(t, workDir, cacheDir, "flask python terraform")
	assertDetected(t, workDir, cacheDir, "flask python terraform")
	testutil.WriteFile(t, filepath.Join(workDir, "requirements.txt"), "fastapi\n")
	assertDetected(t, workDir, cacheDir, "fastapi python terraform")
}

func TestDetect_IgnoresSymlinkedContent(t *testing.T) {
	dir, secret := t.TempDir(), filepath.Join(t.TempDir(), "secret")
	testutil.WriteFile(t, secret, "password\n")
	if err := os.Symlink(secret, filepath.Join(dir, "requirements.txt")); err != nil {
		t.Skip(err)
	}
	assertDetected(t, dir, "", "python")
}

func FuzzDependencies(f *testing.F) {
	f.Add("{\"require\": {\"a/b\": 1}}\nrequire a v1\ngem 'x'\ndependencies = 3")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"package.json", "Cargo.toml", "requirements.txt", "Gemfile", "pom.xml",
			"go.mod"} {
			for _, dependency := range findDependencyParser(name)(text) {
				// The cache file separates technologies by white space.
				if technology := normalizeDependency(dependency); len(strings.Fields(technology+"x")) != 1 {
					t.Fatalf("%s: %q became %q", name, dependency, technology)
				}
			}
		}
	})
}
