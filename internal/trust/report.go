// Package trust decides whether a skill may be served to an agent. It scans the skill's directory, computes a digest of
// its content, and checks that digest against the user's approvals. It also owns the scan cache, baselines and exported
// approvals.
package trust

import (
	"slices"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/termtext"
	"github.com/skillroute/skillroute/internal/trust/detect"
)

// State is a skill's trust level.
type State string

// The trust states. OK means that the scan had no findings, not that the skill is safe.
const (
	OK       State = "ok"
	Review   State = "review"
	Danger   State = "danger"
	Approved State = "approved"
)

// Rules about the files in a skill's directory. Rules about text are in package detect.
const (
	ruleScript       detect.Rule = "bundled-script"
	ruleLink         detect.Rule = "link"
	ruleLinkedSkill  detect.Rule = "linked-skill-file"
	ruleExternalLink detect.Rule = "external-link"
	ruleBytecode     detect.Rule = "unverified-bytecode"
	ruleUnsupported  detect.Rule = "unsupported-file"
	ruleUnreadable   detect.Rule = "unreadable-file"
)

// Finding is one reason to review a skill. Its Text is safe to print: secrets are masked and invisible characters are
// escaped.
type Finding struct {
	Rule    string `json:"rule"`
	Level   State  `json:"level"`
	File    string `json:"file"`
	Line    int    `json:"line"` // 0 for the whole file
	Message string `json:"message"`
	Text    string `json:"text"`
}

func newFinding(rule detect.Rule, file string, line int, text string) Finding {
	const maxTextLength = 200
	level := Review
	if rule.IsDangerous() {
		level = Danger
	}
	return Finding{string(rule), level, file, line, describeRule(rule), termtext.Clip(MaskSecrets(text), maxTextLength)}
}

// Fingerprint identifies a finding in a baseline, independently of its line number.
func (f Finding) Fingerprint() string {
	return fsutil.ComputeShortDigest(f.Rule+"\x00"+f.File+"\x00"+f.Text, 16)
}

func describeRule(rule detect.Rule) string {
	switch rule {
	case detect.Override:
		return "tells the agent to set aside the instructions that you gave it"
	case detect.Concealment:
		return "tells the agent to hide something from you"
	case detect.HiddenText:
		return "carries text that the agent reads and you do not see"
	case detect.Exfiltration:
		return "sends credentials away"
	case detect.Payload:
		return "decodes something and runs it, so that nobody can read it first"
	case detect.ReverseShell:
		return "gives another machine a shell on yours"
	case detect.Destruction:
		return "destroys a home folder or a disk"
	case detect.Tampering:
		return "changes what your agent may do, or what runs when you log in"
	case detect.DownloadRun:
		return "runs a download, which can change after your review"
	case detect.StartupEdit:
		return "makes a routine-looking change to start-up settings, which outlasts the task"
	case detect.QuotedAttack:
		return "shows an attack as a specimen; check that it is only that"
	case detect.Incomplete:
		return "was not scanned in full, because a limit was reached"
	case ruleScript:
		return "is a program that the agent may run"
	case ruleLink:
		return "is a symlink, so its content comes from elsewhere"
	case ruleExternalLink:
		return "is a symlink that leads outside the repository or to a private file, so its target was not scanned"
	case ruleBytecode:
		return "is bytecode that Python runs in place of the source, and could not be shown to match it; delete it"
	case ruleLinkedSkill:
		return "is a link, so the instructions come from elsewhere"
	case ruleUnsupported:
		return "is of a type that cannot be scanned"
	default:
		return "could not be read, so it was not scanned"
	}
}

// File is one file or symlink that the digest covers.
type File struct {
	Path string `json:"path"` // relative to the skill, with slashes
	Mode uint32 `json:"mode,omitempty"`
	Size int64  `json:"size,omitempty"`
	Hash string `json:"hash,omitempty"` // SHA-256 of the content, if it was read
	Link string `json:"link,omitempty"`
	// Credential files are never served.
	Credential bool `json:"credential,omitempty"`
	Script     bool `json:"script,omitempty"`
	// Indirect files are covered by the digest and never served; see scanIndirect.
	Indirect bool `json:"indirect,omitempty"`
}

// Report is the result of a scan, independent of approvals.
type Report struct {
	// Digest is "" if the directory is unreadable or exceeds a scan limit. The skill then cannot be approved.
	Digest   string
	Findings []Finding
	Files    []File
	// DirectDigest leaves out the indirect files. It equals Digest if there are none.
	DirectDigest string
	// IndirectChangedAt is the latest status change of an indirect file, in Unix milliseconds.
	IndirectChangedAt int64
}

// ComputeState returns the most severe level in findings, or OK if there are none.
func ComputeState(findings []Finding) State {
	switch {
	case slices.ContainsFunc(findings, func(f Finding) bool { return f.Level == Danger }):
		return Danger
	case len(findings) > 0:
		return Review
	}
	return OK
}

// NewForbiddenAssessment returns the assessment of a skill whose directory is behind a symlink that must not be
// followed.
func NewForbiddenAssessment() Assessment {
	return Assessment{Report: Report{Findings: []Finding{newFinding(ruleExternalLink, ".", 0, "")}}, State: Review}
}

// ScanText scans in-memory text, such as a tool's description. file is the file name in its findings.
func ScanText(file, text string) Report {
	entry := File{Path: file, Size: int64(len(text)), Hash: fsutil.ComputeDigest(text)}
	return Report{Digest: computeSkillDigest([]File{entry}), Files: []File{entry},
		Findings: scanBytes(file, []byte(text))}
}
