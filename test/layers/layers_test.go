// Package layers_test checks the code against the package tree in docs/architecture.md.
package layers_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/testutil"
)

const importPrefix = `"github.com/skillroute/skillroute/internal/`

// readLayers returns the layer of each package in the tree, counted from the top.
func readLayers(t *testing.T) map[string]int {
	page, err := os.ReadFile(testutil.RepositoryPath("docs/architecture.md"))
	testutil.Check(t, err)
	_, tree, _ := strings.Cut(string(page), "\ninternal/\n")
	layers, layer := map[string]int{}, 0
	for line := range strings.Lines(tree) {
		fields := strings.Fields(line)
		switch {
		case len(fields) == 0:
		case line[0] != ' ':
			return layers
		case fields[0] == "#":
			layer++
		default:
			layers[strings.TrimSuffix(fields[0], "/")] = layer
		}
	}
	t.Fatal("docs/architecture.md has no package tree")
	return nil
}

// parsePackages returns the non-test files under internal/, by package path.
func parsePackages(t *testing.T) map[string][]*ast.File {
	root := os.DirFS(testutil.RepositoryPath("internal"))
	packages := map[string][]*ast.File{}
	testutil.Check(t, fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ParseComments)
		packages[path.Dir(name)] = append(packages[path.Dir(name)], file)
		return err
	}))
	return packages
}

func listInternalImports(files []*ast.File) (imports []string) {
	for _, file := range files {
		for _, spec := range file.Imports {
			if name, isInternal := strings.CutPrefix(spec.Path.Value, importPrefix); isInternal {
				imports = append(imports, strings.TrimSuffix(name, `"`))
			}
		}
	}
	slices.Sort(imports)
	return slices.Compact(imports)
}

func TestTree_ListsEveryPackage(t *testing.T) {
	layers, packages := readLayers(t), parsePackages(t)
	for name, files := range packages {
		if layers[name] == 0 {
			t.Errorf("docs/architecture.md does not list %s", name)
		}
		if !slices.ContainsFunc(files, func(file *ast.File) bool { return strings.HasPrefix(file.Doc.Text(), "Package ") }) {
			t.Errorf("%s has no package comment", name)
		}
	}
	for name := range layers {
		if packages[name] == nil {
			t.Errorf("docs/architecture.md lists %s, which is not a package", name)
		}
	}
}

func TestImports_FollowLayers(t *testing.T) {
	layers := readLayers(t)
	for name, files := range parsePackages(t) {
		for _, imported := range listInternalImports(files) {
			if layers[imported] < layers[name] {
				t.Errorf("%s imports %s, which is in a higher layer", name, imported)
			}
		}
	}
}

func TestImports_AdaptersOnlyThroughRegistry(t *testing.T) {
	packages := parsePackages(t)
	for _, hostName := range registry.Names() {
		var importers []string
		for name, files := range packages {
			if slices.Contains(listInternalImports(files), "host/"+hostName) {
				importers = append(importers, name)
			}
		}
		if !slices.Equal(importers, []string{"host/registry"}) {
			t.Errorf("host/%s is imported by %v, expected host/registry alone", hostName, importers)
		}
	}
}

// Only the owners of the two mapped formats, and the router's one entry point, recover from corruption.
func TestGuard_Callers(t *testing.T) {
	var callers []string
	for name, files := range parsePackages(t) {
		for _, file := range files {
			for node := range ast.Preorder(file) {
				if selector, isSelector := node.(*ast.SelectorExpr); isSelector && selector.Sel.Name == "Guard" {
					callers = append(callers, name)
				}
			}
		}
	}
	slices.Sort(callers)
	if expected := []string{"catalog", "feedback", "router"}; !slices.Equal(slices.Compact(callers), expected) {
		t.Errorf("mmapfile.Guard is called in %v, expected %v", callers, expected)
	}
}
