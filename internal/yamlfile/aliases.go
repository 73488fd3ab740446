package yamlfile

import (
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/skillroute/skillroute/internal/diagnostic"
)

// maxKeys limits the size of one mapping, since the YAML library checks for duplicate keys in quadratic time.
const maxKeys = 5000

// CheckAliases rejects a document to which aliases add more than MaxBytes, or that has a mapping of more than maxKeys
// keys. The YAML library resets its own limit in each UnmarshalYAML, so it misses many aliases of one long list.
func CheckAliases(file string, node *yaml.Node) error {
	sizes, added := map[*yaml.Node]int{}, 0
	var limitErr error
	var measure func(*yaml.Node) int
	measure = func(node *yaml.Node) int {
		if limitErr != nil {
			return 0
		}
		if node.Alias != nil {
			added += sizes[node.Alias]
			if added > MaxBytes {
				limitErr = &diagnostic.Diagnostic{
					File:    file,
					Line:    node.Line,
					Message: fmt.Sprintf("aliasing adds more than the limit of %d MiB to the file", MaxBytes>>20),
				}
			}
			return sizes[node.Alias]
		}
		if node.Kind == yaml.MappingNode && len(node.Content) > 2*maxKeys {
			limitErr = &diagnostic.Diagnostic{
				File:    file,
				Line:    node.Line,
				Message: fmt.Sprintf("more than the limit of %d keys in one mapping", maxKeys),
			}
		}
		size := 1 + len(node.Value)
		for _, child := range node.Content {
			size += measure(child)
		}
		if node.Anchor != "" {
			sizes[node] = size
		}
		return size
	}
	measure(node)
	return limitErr
}
