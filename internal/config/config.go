// Package config owns the schema of the user's config.yaml, and loads it.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"go.yaml.in/yaml/v3"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/yamlfile"
)

// Version is the newest format of config.yaml that this build reads.
const Version = 1

// Config is config.yaml.
type Config struct {
	// Path is where the file is, or would be.
	Path    string `yaml:"-"`
	Version int    `yaml:"version"`

	SkillSources yamlfile.Strings `yaml:"skillSources"`
	Router       Router           `yaml:"router"`

	// OwnSkills are directories of the user's own skills, which need no review.
	OwnSkills yamlfile.Strings `yaml:"ownSkills"`
	// ApprovalFiles were written by approve --export.
	ApprovalFiles yamlfile.Strings `yaml:"approvalFiles"`
	// Store is an SQLite file or a postgres:// address.
	Store string `yaml:"store"`
	// Record turns the recording of outcomes off when it is false.
	Record *bool `yaml:"record"`

	Listing Listing `yaml:"listing"`
	// Link creates symlinks to a project's listed skills in each host's skill directory.
	Link bool `yaml:"link"`

	Mode    Mode              `yaml:"mode"`
	Servers map[string]Server `yaml:"mcpServers"`
	Tools   ToolRules         `yaml:"tools"`
}

// Router tunes ranking and selection.
type Router struct {
	// Cutoff is the minimum probability at which auto scoring selects a skill.
	Cutoff *float64 `yaml:"cutoff"`
	// HookCutoff is the cutoff for the hook, whose suggestions are unsolicited.
	HookCutoff *float64 `yaml:"hookCutoff"`

	Weights           map[string]float64 `yaml:"weights"`
	ThresholdStrategy string             `yaml:"threshold_strategy"`
	ThresholdParams   struct {
		Theta *float64 `yaml:"theta"`
		K     *int     `yaml:"k"`
		Delta *float64 `yaml:"delta"`
	} `yaml:"threshold_params"`
}

// Listing is the level of detail with which a host's prompt lists each skill.
type Listing string

// The listings. The default is ListingFull.
const (
	ListingFull  Listing = "full"
	ListingNames Listing = "names"
)

// UnmarshalYAML implements yaml.Unmarshaler.
func (l *Listing) UnmarshalYAML(node *yaml.Node) error {
	return yamlfile.DecodeEnum(node, "listing", l, ListingFull, ListingNames)
}

// DefaultPath returns the path of the default config.yaml, or "" if the user has no home directory.
func DefaultPath() string {
	if dir := userdirs.Config(); dir != "" {
		return filepath.Join(dir, "config.yaml")
	}
	return ""
}

// Load reads the file at path. With path "" it reads the default file, which may be absent.
func Load(path string) (*Config, error) {
	config := &Config{Path: DefaultPath()}
	if path != "" {
		var err error
		if config.Path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
	}
	text, err := textfile.Read(config.Path, yamlfile.MaxBytes)
	if path == "" && errors.Is(err, fs.ErrNotExist) {
		// The defaults must not replace the deny lists and the manifest of a dotfiles checkout that has moved.
		if symlink := confine.FindDanglingSymlink(config.Path); symlink != "" {
			return nil, fmt.Errorf("%s is a dangling symlink; restore its target, or remove it", symlink)
		}
		return config, nil
	}
	if err == nil {
		_, err = yamlfile.Decode(config.Path, text, Version, config)
	}
	if err != nil {
		return nil, err
	}
	return config, nil
}

// ResolvePaths expands ~ in paths from the file, and resolves relative paths against the file's directory.
func (c *Config) ResolvePaths(written []string) []string {
	paths := make([]string, len(written))
	for i, path := range written {
		paths[i] = userdirs.Expand(path, filepath.Dir(c.Path))
	}
	return paths
}

// IsRecordingDisabled reports whether the file sets `record: false`.
func (c *Config) IsRecordingDisabled() bool { return c.Record != nil && !*c.Record }
