// Command release writes an archive for each platform, and their checksums. Run it in the
// repository's root. The same files and Go version give the same bytes.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/fsutil"
)

const (
	command      = "./cmd/skillroute"
	versionField = "github.com/skillroute/skillroute/internal/cli.version"
)

var (
	platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}
	// shippedPaths includes what the README refers to.
	shippedPaths = []string{"LICENSE", "NOTICE", "README.md", "CHANGELOG.md", "docs", "examples"}
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("release: ")
	out := flag.String("out", "dist", "write to this `directory`")
	chosen := flag.String("platforms", strings.Join(platforms, ","), "build only these, separated by commas")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: go run ./tools/release [flags] VERSION")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() != 1 {
		flag.Usage()
		os.Exit(2)
	}
	if err := writeRelease(strings.TrimPrefix(flag.Arg(0), "v"), strings.Split(*chosen, ","), *out); err != nil {
		log.Fatal(err)
	}
}

func writeRelease(version string, chosen []string, out string) error {
	if version == "" || strings.Trim(version, "0123456789abcdefghijklmnopqrstuvwxyz.+-") != "" {
		return fmt.Errorf("%q is not a version such as 1.2.0 or 1.2.0-rc.1", version)
	}
	for _, platform := range chosen {
		if !slices.Contains(platforms, platform) {
			return fmt.Errorf("unknown platform %q; choose from %s", platform, strings.Join(platforms, ", "))
		}
	}
	documents, err := readShipped()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var checksums []byte
	for _, platform := range chosen {
		system, architecture, _ := strings.Cut(platform, "/")
		t := target{system, architecture}
		program, err := t.buildBinary(version)
		if err != nil {
			return err
		}
		licenses, err := t.collectLicenses()
		if err != nil {
			return err
		}
		pack, extension := packTar, ".tar.gz"
		if system == "windows" {
			pack = packZip
			extension = ".zip"
		}
		rootDir := fmt.Sprintf("skillroute_%s_%s_%s", version, system, architecture)
		archive, err := pack(rootDir, slices.Concat([]file{program}, documents, licenses))
		if err != nil {
			return err
		}
		path := filepath.Join(out, rootDir+extension)
		if err := os.WriteFile(path, archive, 0o644); err != nil {
			return err
		}
		checksums = fmt.Appendf(checksums, "%s  %s\n", fsutil.ComputeDigest(archive), filepath.Base(path))
		fmt.Println(path)
	}
	return os.WriteFile(filepath.Join(out, "checksums.txt"), checksums, 0o644)
}

func readShipped() (files []file, err error) {
	for _, root := range shippedPaths {
		err = errors.Join(err, fs.WalkDir(os.DirFS("."), root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.Contains(path, "/.") {
				return err
			}
			content, err := os.ReadFile(path)
			files = append(files, file{path, 0o644, content})
			return err
		}))
	}
	return files, err
}

type target struct{ system, architecture string }

// runGo keeps the builder's own settings, such as a newer instruction set, out of the result.
func (t target) runGo(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "GOOS="+t.system, "GOARCH="+t.architecture, "CGO_ENABLED=0",
		"GOAMD64=v1", "GOARM64=v8.0", "GOWORK=off", "GOFLAGS=-trimpath -buildvcs=false")
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s for %s/%s: %w", args[0], t.system, t.architecture, err)
	}
	return string(output), nil
}

func (t target) buildBinary(version string) (file, error) {
	program := file{name: "skillroute", mode: 0o755}
	if t.system == "windows" {
		program.name += ".exe"
	}
	scratch, err := os.MkdirTemp("", "release")
	if err != nil {
		return program, err
	}
	defer os.RemoveAll(scratch)
	path := filepath.Join(scratch, program.name)
	if _, err := t.runGo("build", "-ldflags=-s -w -X "+versionField+"=v"+version, "-o", path, command); err != nil {
		return program, err
	}
	program.content, err = os.ReadFile(path)
	return program, err
}

// collectLicenses returns the terms of each module in the binary, which most of them require to go with it.
func (t target) collectLicenses() (files []file, err error) {
	listed, err := t.runGo("list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}",
		command)
	if err != nil {
		return nil, err
	}
	goRoot, err := t.runGo("env", "GOROOT")
	if err != nil {
		return nil, err
	}
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(listed + "go " + goRoot))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		names, _ := fs.Glob(os.DirFS(dir), "[A-Z]*")
		names = slices.DeleteFunc(names, func(name string) bool {
			kind, _, _ := strings.Cut(strings.ReplaceAll(strings.ToUpper(name), "-", "."), ".")
			return !slices.Contains([]string{"LICENSE", "LICENCE", "COPYING", "NOTICE", "PATENTS"}, kind)
		})
		if len(names) == 0 {
			return nil, fmt.Errorf("%s has no licence file in %s", module, dir)
		}
		for _, name := range names {
			content, err := os.ReadFile(filepath.Join(dir, name))
			if err != nil {
				return nil, err
			}
			files = append(files, file{"licenses/" + module + "/" + name, 0o644, content})
		}
	}
	return files, nil
}
