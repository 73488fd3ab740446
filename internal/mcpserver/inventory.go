package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/mcpserver/backend"
	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
	"github.com/skillroute/skillroute/internal/mcpserver/toolid"
)

// listedItem is one tool, prompt, resource or template of one backend.
type listedItem struct {
	server *backend.Backend
	// name is the backend's name or URI for the item, and id is the one that clients see.
	name, id   string
	definition rawjson.Object
	// rejectionReason is why a tool may not be used, or "". A quarantined tool awaits the user's approval.
	rejectionReason string
	isQuarantined   bool
	getSearchResult func() searchResult
}

// encodeDefinition returns the definition as clients see it.
func (o *listedItem) encodeDefinition(list backend.List) json.RawMessage {
	definition := maps.Clone(o.definition).Set(list.Names().Key, o.id)
	if list == backend.Tools {
		// This server runs the task on the client's behalf, so the client sees an ordinary tool.
		if support := o.getTaskSupport(); support != "" && support != "forbidden" {
			definition.Set("execution", definition.Object("execution").Set("taskSupport", "forbidden"))
		}
		// Clients reject the whole list over one such schema, and with it the other servers' tools.
		if schema := definition.Object("inputSchema"); schema.String("type") != "object" {
			definition.Set("inputSchema", schema.Set("type", "object"))
		}
	}
	return rawjson.Encode(definition)
}

func (o *listedItem) getTaskSupport() string {
	return o.definition.Object("execution").String("taskSupport")
}

// inventory is an immutable snapshot of the items of all backends, with IDs assigned and tool rules applied.
type inventory struct {
	settings *settings
	policy   policy
	backends []*backend.Backend
	statuses []*backend.Status
	// items omits rejected tools; byID includes them.
	items       [backend.ListCount][]*listedItem
	byID        [backend.ListCount]map[string]*listedItem
	quarantined []blockedItem

	diagnostics listDiagnostics
}

// getInventory returns the current inventory, and rebuilds the lists whose inputs have changed.
func (s *Server) getInventory() *inventory {
	s.configuration.mu.Lock()
	defer s.configuration.mu.Unlock()
	previous := s.getCachedInventory()
	v := &inventory{settings: s.getSettings(), backends: s.pool.Backends()}
	v.policy = s.loadPolicy()
	for _, b := range v.backends {
		v.statuses = append(v.statuses, b.Status())
	}
	hasSameRules := v.settings == previous.settings && v.policy.isEqual(previous.policy) &&
		slices.Equal(v.backends, previous.backends)
	if hasSameRules && slices.Equal(v.statuses, previous.statuses) {
		return previous
	}
	for list := range backend.ListCount {
		if hasSameRules && slices.EqualFunc(v.statuses, previous.statuses, func(a, b *backend.Status) bool {
			return isSameSlice(a.Lists[list], b.Lists[list])
		}) {
			v.items[list] = previous.items[list]
			v.byID[list] = previous.byID[list]
			if list == backend.Tools {
				v.quarantined = previous.quarantined
				v.diagnostics = previous.diagnostics
			}
			continue
		}
		v.byID[list] = map[string]*listedItem{}
		for i, b := range v.backends {
			for _, definition := range v.statuses[i].Lists[list] {
				v.addItem(list, &listedItem{
					server: b, name: definition.String(list.Names().Key), definition: definition,
				})
			}
		}
		if list == backend.Tools {
			s.filterTools(v, previous)
		}
	}
	s.latest.Store(v)
	return v
}

// getCachedInventory returns the last result of getInventory, without checking the backends or the disk.
func (s *Server) getCachedInventory() *inventory { return s.latest.Load() }

// waitForInventory is getInventory after a bounded wait for backends that are starting or refreshing lists.
func (s *Server) waitForInventory(ctx context.Context, lists ...backend.List) *inventory {
	for _, list := range lists {
		s.pool.WaitForList(ctx, list)
	}
	return s.getInventory()
}

func isSameSlice[T any](a, b []T) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

func (v *inventory) addItem(list backend.List, o *listedItem) {
	prefix := v.settings.servers[o.server.Name].Prefix
	var ids []string
	switch {
	case o.name == "":
	case list == backend.Resources || list == backend.Templates:
		ids = []string{o.name, qualifyURI(o.server, o.name)}
	case prefix != nil && !*prefix && !strings.Contains(o.name, toolid.Separator):
		ids = []string{o.name, toolid.FormatToolID(o.server.Name, o.name)}
	default:
		ids = []string{toolid.FormatToolID(o.server.Name, o.name)}
	}
	for _, o.id = range ids {
		if existing := v.byID[list][o.id]; existing != nil {
			if existing.server == o.server {
				return
			}
			continue
		}
		v.byID[list][o.id] = o
		v.items[list] = append(v.items[list], o)
		return
	}
}

// hasSameItems reports whether clients would see no difference in a list.
func (v *inventory) hasSameItems(other *inventory, list backend.List) bool {
	return isSameSlice(v.items[list], other.items[list]) ||
		slices.EqualFunc(v.items[list], other.items[list], func(a, b *listedItem) bool {
			return a.id == b.id && maps.EqualFunc(a.definition, b.definition,
				func(x, y json.RawMessage) bool { return bytes.Equal(x, y) })
		})
}

// unavailableServer is a backend that is starting or down.
type unavailableServer struct {
	Server string `json:"server"`
	Reason string `json:"reason"`
}

func (v *inventory) listUnavailableServers() (servers []unavailableServer) {
	for i, status := range v.statuses {
		switch {
		case status.Ready:
		case status.IsFirstStart():
			servers = append(servers, unavailableServer{v.backends[i].Name, "it is still starting"})
		default:
			servers = append(servers, unavailableServer{v.backends[i].Name, status.Problem})
		}
	}
	return servers
}

// joinInstructions joins the servers' own instructions.
func (v *inventory) joinInstructions() string {
	var sections []string
	for i, status := range v.statuses {
		if name := v.backends[i].Name; status.Instructions != "" {
			sections = append(sections, fmt.Sprintf("# Server %s (tools named %s…)\n\n%s", name, getIDPrefix(name),
				status.Instructions))
		}
	}
	for _, tool := range v.quarantined[:min(len(v.quarantined), maxListedBlockedTools)] {
		sections = append([]string{fmt.Sprintf("Tool %s is withheld: %s", tool.ID, tool.Reason)}, sections...)
	}
	return strings.Join(sections, "\n\n")
}

// getIDPrefix returns the prefix of the tool IDs of server, unless they had to be shortened.
func getIDPrefix(server string) string {
	prefix, _, _ := strings.Cut(toolid.FormatToolID(server, "x"), toolid.Separator)
	return prefix + toolid.Separator
}
