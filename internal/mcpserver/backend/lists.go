package backend

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
)

// Limits on one list of one server.
const (
	maxListItems = 50_000
	maxListBytes = 128 << 20
	listTimeout  = 2 * time.Minute
)

// List is one of the lists that a server offers.
type List int

// The lists.
const (
	Tools List = iota
	Prompts
	Resources
	Templates
	ListCount
)

// ListNames contains the protocol's identifiers for a list.
type ListNames struct {
	Method     string
	Member     string // the result member that contains the items
	Key        string // the item member that identifies it
	Capability string
}

// Names returns the protocol's identifiers for the list.
func (l List) Names() ListNames {
	return [...]ListNames{
		{"tools/list", "tools", "name", "tools"},
		{"prompts/list", "prompts", "name", "prompts"},
		{"resources/list", "resources", "uri", "resources"},
		{"resources/templates/list", "resourceTemplates", "uriTemplate", "resources"},
	}[l]
}

func findChangedLists(notification string) []List {
	switch notification {
	case "notifications/tools/list_changed":
		return []List{Tools}
	case "notifications/prompts/list_changed":
		return []List{Prompts}
	case "notifications/resources/list_changed":
		return []List{Resources, Templates}
	}
	return nil
}

// fetchList returns every page of a list.
func (s *session) fetchList(list List) ([]rawjson.Object, error) {
	names := list.Names()
	if !s.hasCapability(names.Capability, "") {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(s.ctx, listTimeout)
	defer cancel()
	var items []rawjson.Object
	params := rawjson.Object{}
	cursors := map[string]bool{"": true}
	size := 0
	for {
		page, err := s.callMethod(ctx, Request{Method: names.Method, Params: params})
		if err != nil {
			return nil, fmt.Errorf("%s failed: %w", names.Method, err)
		}
		for _, item := range rawjson.Decode[[]json.RawMessage](page[names.Member]) {
			items = append(items, rawjson.Parse(item))
		}
		cursor := page.String("nextCursor")
		size += len(page[names.Member]) + len(cursor)
		if max(len(items), len(cursors)) > maxListItems || size > maxListBytes {
			return nil, fmt.Errorf("%s is longer than the limit of %d items or %d MiB", names.Method, maxListItems,
				maxListBytes>>20)
		}
		if cursors[cursor] {
			return items, nil
		}
		cursors[cursor] = true
		params.Set("cursor", cursor)
	}
}

// FindListByMethod returns the list that method requests, or ListCount.
func FindListByMethod(method string) (list List) {
	for list < ListCount && list.Names().Method != method {
		list++
	}
	return list
}
