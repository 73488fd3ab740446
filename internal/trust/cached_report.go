package trust

import (
	"path/filepath"
	"slices"
	"strconv"

	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/trust/detect"
)

// cachedReport is a report with the fingerprints of the paths that it was computed from.
type cachedReport struct {
	Report
	fingerprints []pathFingerprint // nil if it must not be reused
}

type pathFingerprint struct {
	name        string
	fingerprint fingerprint.Fingerprint
}

func (s *cachedReport) isCurrent(dir string) bool {
	return s.fingerprints != nil && !slices.ContainsFunc(s.fingerprints, func(path pathFingerprint) bool {
		return fingerprint.Compute(filepath.Join(dir, path.name)) != path.fingerprint
	})
}

func formatFingerprint(s fingerprint.Fingerprint) string { return strconv.FormatInt(int64(s), 10) }

func (s *cachedReport) encodeFields() []string {
	fields := []string{s.Digest, s.DirectDigest, strconv.FormatInt(s.IndirectChangedAt, 10),
		strconv.Itoa(len(s.Findings)), strconv.Itoa(len(s.Files))}
	for _, f := range s.Findings {
		fields = append(fields, f.Rule, f.File, strconv.Itoa(f.Line), f.Text)
	}
	for _, f := range s.Files {
		fields = append(fields, f.Path, strconv.FormatUint(uint64(f.Mode), 10), strconv.FormatInt(f.Size, 10), f.Hash,
			f.Link, strconv.FormatBool(f.Credential), strconv.FormatBool(f.Script), strconv.FormatBool(f.Indirect))
	}
	for _, path := range s.fingerprints {
		fields = append(fields, path.name, formatFingerprint(path.fingerprint))
	}
	return fields
}

func decodeCachedReport(fields []string) *cachedReport {
	next := func() (field string) {
		if len(fields) > 0 {
			field, fields = fields[0], fields[1:]
		}
		return field
	}
	number := func() int64 {
		n, _ := strconv.ParseInt(next(), 10, 64)
		return n
	}
	s := &cachedReport{Report: Report{Digest: next(), DirectDigest: next(), IndirectChangedAt: number()}}
	findings, files := number(), number()
	for range min(findings, int64(len(fields))) {
		finding := newFinding(detect.Rule(next()), next(), int(number()), "")
		finding.Text = next()
		s.Findings = append(s.Findings, finding)
	}
	for range min(files, int64(len(fields))) {
		s.Files = append(s.Files, File{next(), uint32(number()), number(), next(), next(),
			next() == "true", next() == "true", next() == "true"})
	}
	for len(fields) > 0 {
		s.fingerprints = append(s.fingerprints, pathFingerprint{next(), fingerprint.Fingerprint(number())})
	}
	return s
}
