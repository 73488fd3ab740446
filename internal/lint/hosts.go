package lint

import (
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/skill"
)

// checkHosts reports the hosts that would drop or misread the frontmatter, once for each cause.
func (s *lintedSkill) checkHosts() {
	var causes []host.HeaderProblem
	hosts := map[host.HeaderProblem][]string{}
	for _, problem := range host.ListHeaderProblems(registry.ListDescriptors(), s.Path) {
		title := problem.Host
		problem.Host = ""
		if hosts[problem] == nil {
			causes = append(causes, problem)
		}
		hosts[problem] = append(hosts[problem], title)
	}
	for _, cause := range causes {
		code, verb := "host-misreads", " would misread "
		if cause.Dropped {
			code = "host-drops"
			verb = " would drop "
			// This finding replaces the less specific one from package skill on the same line.
			s.findings = slices.DeleteFunc(s.findings, func(f Finding) bool {
				return f.File == s.Path && f.Line == cause.Line && !strings.HasPrefix(f.Code, "host-")
			})
		}
		s.addFinding(diagnostic.Warning, code, skill.FileName, cause.Line,
			strings.Join(hosts[cause], ", ")+verb+s.Name+": "+cause.Message, cause.Fix)
	}
}
