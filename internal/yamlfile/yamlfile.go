// Package yamlfile owns the decoding of YAML that users write, with the file, line and cause of each error.
package yamlfile

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillroute/skillroute/internal/diagnostic"
)

// MaxBytes limits the size of a YAML file.
const MaxBytes = 4 << 20

// Parse returns the root node of the single document in text, or nil if text is empty.
func Parse(file, text string) (top *yaml.Node, err error) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return top, nil
		case err != nil:
			return nil, Diagnose(file, text, err)
		case document.Content[0].Tag == "!!null": // as after a stray ---
		case top != nil:
			return nil, &diagnostic.Diagnostic{File: file, Line: document.Line,
				Message: "a second YAML document would be ignored; remove the ---"}
		default:
			top = document.Content[0]
			if err := CheckAliases(file, top); err != nil {
				return nil, err
			}
		}
	}
}

// Decode fills the struct that out points to, and returns the root node. Keys match in any letter case and with or
// without - and _; an unknown key is an error that suggests the nearest one. A file whose version key is above
// maxVersion is rejected.
func Decode(file, text string, maxVersion int, out any) (*yaml.Node, error) {
	top, err := Parse(file, text)
	if top == nil {
		return nil, err
	}
	if node := Lookup(top, "version"); node != nil {
		if version, _ := strconv.ParseFloat(node.Value, 64); version > float64(maxVersion) {
			return nil, &diagnostic.Diagnostic{File: file, Line: node.Line,
				Message: "written for a newer skillroute; upgrade this one"}
		}
	}
	if unknown := NormalizeKeys(file, top, out); len(unknown) > 0 {
		return nil, unknown[0]
	}
	if err := top.Decode(out); err != nil {
		return nil, ConvertError(file, err)
	}
	return top, nil
}
