package trust

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/store"
)

// fileVersion is the format of exported approvals and of baselines.
const fileVersion = 1

type exportFile struct {
	Version   int                `json:"version"`
	Approvals []exportedApproval `json:"approvals"`
}

type exportedApproval struct {
	Skill  string `json:"skill"`
	Digest string `json:"digest"`
	// ApprovedAt is in Unix milliseconds. If it is absent, the time of the file's last change is used.
	ApprovedAt int64 `json:"approved_at,omitzero"`
}

// Export returns the store's approvals of skills as a file for Options.ApprovalFiles, and their number.
func (g *Gate) Export(ctx context.Context) ([]byte, int, error) {
	stored, err := g.options.Store.ListApprovals(ctx, store.Skill)
	if err != nil {
		return nil, 0, err
	}
	file := exportFile{fileVersion, []exportedApproval{}}
	for _, approval := range stored {
		file.Approvals = append(file.Approvals, exportedApproval{approval.Name, approval.Digest, approval.ApprovedAt})
	}
	content, err := json.MarshalIndent(file, "", "  ")
	return append(content, '\n'), len(stored), err
}

func readExport(path string) (exportFile, error) {
	var file exportFile
	getHeader := func() (int, bool) { return file.Version, file.Approvals != nil }
	if err := readVersioned(path, "file of exported approvals", &file, getHeader); err != nil {
		return exportFile{}, err
	}
	return file, nil
}

// IsReplaceable reports whether path is absent, empty, or a versioned JSON file that has the field list.
func IsReplaceable(path, list string) bool {
	text, err := textfile.Read(path, maxVersionedFileBytes)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	var fields map[string]json.RawMessage
	return text == "" || json.Unmarshal([]byte(text), &fields) == nil && fields["version"] != nil && fields[list] != nil
}

const maxVersionedFileBytes = 64 << 20

// readVersioned decodes the JSON file at path into out. It then calls header for the file's version and for whether it
// has the required fields. kind names the file type in errors.
func readVersioned(path, kind string, out any, header func() (int, bool)) error {
	text, err := textfile.Read(path, maxVersionedFileBytes)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(text), out); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			path += fmt.Sprintf(":%d", 1+strings.Count(text[:syntax.Offset], "\n"))
		}
		return fmt.Errorf("%s: not a %s: %w", path, kind, err)
	}
	switch version, rightKind := header(); {
	case version > fileVersion:
		return fmt.Errorf("%s: written by a newer skillroute; upgrade this one", path)
	case version < 1 || !rightKind:
		return fmt.Errorf("%s: not a %s", path, kind)
	}
	return nil
}
