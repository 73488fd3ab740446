package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/host"
)

// The layers in which snapshots can differ, from the disk up.
const (
	LayerHost        = "host"
	LayerDisk        = "disk"
	LayerEligibility = "eligibility"
	LayerListing     = "listing"
	LayerSession     = "session"
	LayerRouting     = "routing"
)

func listLayers() []string {
	return []string{LayerHost, LayerDisk, LayerEligibility, LayerListing, LayerSession, LayerRouting}
}

// Difference is a property with different values in two snapshots. A or B is "" if that snapshot lacks it.
type Difference struct {
	Layer   string `json:"layer"`
	Host    string `json:"host,omitempty"`
	Subject string `json:"subject"` // a skill's name, or in the host layer what is compared
	A       string `json:"a"`
	B       string `json:"b"`
	Fix     string `json:"fix,omitempty"`
}

// Group is snapshots that are alike, and how they differ from the first group.
type Group struct {
	Snapshots   []string     `json:"snapshots"`
	Layers      []string     `json:"layers"`
	Differences []Difference `json:"differences"`
}

// Comparison is snapshots in groups, the largest first.
type Comparison struct {
	Same   bool    `json:"same"`
	Groups []Group `json:"groups"`
}

type propertyKey struct{ layer, host, subject string }

// property is a snapshot's entry for a propertyKey. Only value is compared.
type property struct{ value, detail, fix string }

func (f property) String() string { return strings.TrimSpace(f.value + " " + f.detail) }

// CompareSnapshots groups snapshots with equal properties. labels has one name for each snapshot.
func CompareSnapshots(labels []string, snapshots []*Snapshot) Comparison {
	type equalGroup struct {
		labels []string
		facts  map[propertyKey]property
	}
	var groups []*equalGroup
	for i, snapshot := range snapshots {
		properties := snapshot.collectProperties()
		index := slices.IndexFunc(groups, func(g *equalGroup) bool {
			return maps.EqualFunc(g.facts, properties, func(a, b property) bool { return a.value == b.value })
		})
		if index < 0 {
			index = len(groups)
			groups = append(groups, &equalGroup{facts: properties})
		}
		groups[index].labels = append(groups[index].labels, labels[i])
	}
	slices.SortStableFunc(groups, func(a, b *equalGroup) int { return len(b.labels) - len(a.labels) })
	comparison := Comparison{Same: len(groups) == 1}
	for _, g := range groups {
		group := Group{Snapshots: g.labels, Layers: []string{}, Differences: findDifferences(groups[0].facts, g.facts)}
		for _, d := range group.Differences {
			group.Layers = append(group.Layers, d.Layer)
		}
		group.Layers = slices.Compact(group.Layers)
		comparison.Groups = append(comparison.Groups, group)
	}
	return comparison
}

// findDifferences leaves out what merely follows from a difference in a lower layer.
func findDifferences(a, b map[propertyKey]property) []Difference {
	differs := func(t propertyKey) bool { return a[t].value != b[t].value }
	topics := maps.Clone(a)
	maps.Copy(topics, b)
	moved := map[string]bool{}
	for t := range topics {
		moved[t.subject] = moved[t.subject] || t.host != "" && t.layer == LayerDisk && differs(t)
	}
	found := []Difference{}
	for t := range topics {
		below := func(layer string) bool { return differs(propertyKey{layer, t.host, t.subject}) }
		switch installed := (propertyKey{LayerHost, t.host, "installed"}); {
		case !differs(t), t != installed && differs(installed):
		case t.layer == LayerEligibility && (a[t].value == "" || b[t].value == ""):
		case t.layer == LayerListing && (below(LayerDisk) || below(LayerEligibility)):
		case t.host == "" && moved[t.subject], t.layer == LayerRouting && (a[t].value == "" || b[t].value == ""):
		default:
			found = append(found, Difference{t.layer, t.host, t.subject, a[t].String(), b[t].String(),
				cmp.Or(b[t].fix, a[t].fix)})
		}
	}
	slices.SortFunc(found, func(x, y Difference) int {
		return cmp.Or(slices.Index(listLayers(), x.Layer)-slices.Index(listLayers(), y.Layer),
			strings.Compare(x.Host, y.Host), strings.Compare(x.Subject, y.Subject))
	})
	return found
}

// collectProperties omits values that always differ between machines: times, hostnames and session keys.
func (s *Snapshot) collectProperties() map[propertyKey]property {
	properties := map[propertyKey]property{{LayerHost, "", "operating system"}: {value: s.OS}}
	add := func(t propertyKey, f property) {
		if old, repeated := properties[t]; repeated {
			f.value = old.value + "; " + f.value
			f.detail = old.detail
		}
		properties[t] = f
	}
	for _, h := range s.Hosts {
		name := strings.TrimSuffix(h.Host+"/"+h.Agent, "/")
		for subject, value := range map[string]string{"installed": "yes", "version": h.Version, "settings": h.Error,
			"budget": h.Listing.Budget} {
			if value != "" {
				properties[propertyKey{LayerHost, name, subject}] = property{value: value}
			}
		}
		for _, c := range h.Skills {
			add(propertyKey{LayerDisk, name, c.Name}, property{value: formatSkillLocation(c.Path, c.Digest)})
			listing := property{value: fmt.Sprintf("listed with %d characters of description", c.ShownLength)}
			switch {
			case c.Step == host.StepListed:
				listing = property{value: c.State, detail: "(" + c.Reason + ")"}
			case c.State == host.Ineligible:
				add(propertyKey{LayerEligibility, name, c.Name}, property{value: c.Reason})
				continue
			case c.Step != "":
				add(propertyKey{LayerEligibility, name, c.Name}, property{value: c.State, detail: "(" + c.Reason + ")"})
				continue
			}
			add(propertyKey{LayerEligibility, name, c.Name}, property{value: "eligible"})
			add(propertyKey{LayerListing, name, c.Name}, listing)
		}
		// For each skill, a stale session takes precedence over an idle one. Ended sessions are ignored.
		for _, session := range h.Sessions {
			if session.State == host.Unknown {
				properties[propertyKey{LayerSession, name, "sessions"}] = property{value: "unreadable",
					detail: "(" + session.Reason + ")"}
			}
			for _, change := range session.Changes {
				t := propertyKey{LayerSession, name, change.Skill}
				if _, known := properties[t]; change.State != host.Ended &&
					(!known || change.State == host.Stale && !strings.Contains(properties[t].value, host.Stale)) {
					properties[t] = property{fmt.Sprintf("%s on disk, but not in the %s session", change.Kind,
						change.State), session.Key, session.Fix}
				}
			}
		}
	}
	for _, c := range s.Routing {
		add(propertyKey{LayerDisk, "", c.Name}, property{value: formatSkillLocation(c.Path, c.Digest)})
		add(propertyKey{LayerRouting, "", c.Name},
			property{value: strings.TrimSuffix(c.State+", trust "+c.Trust, ", trust ")})
	}
	return properties
}

// formatSkillLocation identifies a copy of a skill independently of npm's installation prefix.
func formatSkillLocation(path, digest string) string {
	if index := strings.LastIndex(path, "/node_modules/"); index >= 0 {
		path = "…" + path[index:]
	}
	return fmt.Sprintf("%s (%.8s)", strings.TrimSuffix(path, "/SKILL.md"), digest)
}
