package mcpserver

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/mcpserver/backend"
	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
	"github.com/skillroute/skillroute/internal/mcpserver/toolid"
	"github.com/skillroute/skillroute/internal/trust/toolgate"
)

// policy contains the inputs of tool filtering other than the configuration files.
type policy struct {
	project string
	rules   []config.ToolRules
	// manifestError is the reason that the manifest could not be read. If it is set, every tool is rejected.
	manifestError   string
	approvalVersion int64
}

func (p policy) isEqual(other policy) bool { return reflect.DeepEqual(p, other) }

func (s *Server) loadPolicy() policy {
	current := policy{approvalVersion: s.approvalVersion.Load()}
	var err error
	if current.project, current.rules, err = s.router.LoadToolRules(""); err != nil {
		current.manifestError = err.Error()
	}
	return current
}

// filterTools removes from the new inventory v the tools that a list denies or that await approval. It logs what
// differs from previous.
func (s *Server) filterTools(v, previous *inventory) {
	if s.options.SkillsOnly {
		return
	}
	v.applyToolLists()
	reported := slices.Concat(previous.diagnostics.invalid, previous.diagnostics.unmatched)
	for _, message := range slices.Concat(v.diagnostics.invalid, v.diagnostics.unmatched) {
		if !slices.Contains(reported, message) {
			s.logf("%s", message)
		}
	}
	var allowed []toolgate.Tool
	for _, tool := range v.items[backend.Tools] {
		tool.getSearchResult = sync.OnceValue(tool.newSearchResult)
		if tool.rejectionReason == "" {
			allowed = append(allowed, toolgate.Tool{
				ID: tool.id, Server: tool.server.Name, Definition: rawjson.Encode(tool.definition),
			})
		}
	}
	if problem := v.policy.manifestError; problem != "" && problem != previous.policy.manifestError {
		s.logf("no tool is offered, since the manifest cannot be read: %s", problem)
	}
	quarantineReasons := s.router.ToolGate().VerifyTools(allowed)
	v.items[backend.Tools] = slices.DeleteFunc(v.items[backend.Tools], func(tool *listedItem) bool {
		if reason, isFound := quarantineReasons[tool.id]; isFound {
			tool.rejectionReason = reason
			tool.isQuarantined = true
			v.quarantined = append(v.quarantined, blockedItem{tool.id, reason})
			previousTool := previous.byID[backend.Tools][tool.id]
			if previousTool == nil || previousTool.rejectionReason != reason {
				s.sendWarning(fmt.Sprintf("tool %s is withheld: %s", tool.id, reason))
			}
		}
		return tool.rejectionReason != ""
	})
}

// reloadApprovals reports whether a tool was approved or revoked since the last check.
func (s *Server) reloadApprovals() bool {
	if s.options.SkillsOnly {
		return false
	}
	_, changed := s.router.ToolGate().ReverifyTools()
	if changed {
		s.approvalVersion.Add(1)
	}
	return changed
}

// applyToolLists sets rejectionReason on every tool in v that a list excludes, or that an unreadable list might.
func (v *inventory) applyToolLists() {
	tools := v.items[backend.Tools]
	serverNames := slices.Sorted(maps.Keys(v.settings.servers))
	apply := func(list toolList) {
		list.serverNames = serverNames
		if len(list.tools) > 0 {
			list.applyRules(&v.diagnostics)
		}
	}
	if v.policy.manifestError != "" {
		rejectTools(tools, "the manifest cannot be read: "+v.policy.manifestError)
	}
	toolsByServer := map[string][]*listedItem{}
	for _, tool := range tools {
		toolsByServer[tool.server.Name] = append(toolsByServer[tool.server.Name], tool)
	}
	for _, name := range serverNames {
		server := v.settings.servers[name]
		apply(toolList{source: "the settings of server " + name, tools: toolsByServer[name], isPerServer: true,
			rules: config.ToolRules{Allow: server.EnabledTools, Deny: server.DisabledTools}})
	}
	for _, rules := range v.settings.rules {
		apply(toolList{source: "the configuration", rules: rules, tools: tools})
	}
	for _, rules := range v.policy.rules {
		apply(toolList{source: "the manifest", rules: rules, tools: tools})
	}
	if v.settings.isPolicyUnreadable {
		rejectTools(tools, "the configuration cannot be read: "+v.settings.reloadError)
	}
	if slices.ContainsFunc(v.statuses, (*backend.Status).IsFirstStart) {
		v.diagnostics.unmatched = nil // they may match tools that are not listed yet
	}
}

// findSkillDenial returns the deny entry that names a skill by its id, or "". Other patterns apply to tools only.
func (v *inventory) findSkillDenial(name string) string {
	for _, rules := range slices.Concat(v.settings.rules, v.policy.rules) {
		for _, entry := range SplitToolEntries(rules.Deny) {
			if isSkillEntry(entry) && matchesAny(entry,
				[]string{toolid.FormatSkillID(name), toolid.SkillPrefix + name}) {
				return entry
			}
		}
	}
	return ""
}
