package catalog

import (
	"encoding/json"
	"math/rand/v2"
	"strings"

	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/skill"
)

// indexFile is a search index segment with the paths, metadata and summary of each of its skills.
type indexFile struct {
	mapping   *mmapfile.File
	identity  uint64 // random; differs each time a file is written
	segment   *index.Segment
	metadata  mmapfile.Array[metadata]
	paths     mmapfile.Table
	names     mmapfile.Table
	summaries mmapfile.Table
}

// metadata is the fixed-size data that is stored for each skill.
type metadata struct {
	fingerprint fingerprint.Fingerprint
	digest      uint64
	isFatal     bool
	symlinks    symlinkState
	_           [5]byte
}

// record is the data of one skill in an indexFile.
type record struct {
	metadata
	paths   string
	name    string
	summary string
	doc     *index.Doc
}

const pathSeparator = "\x00"

func newRecord(s *skill.Skill, analyzer *index.Analyzer) *record {
	summary, _ := json.Marshal(&s.Summary) // every field is encodable
	return &record{
		metadata: metadata{digest: getShortDigest(s), isFatal: s.FindFatalProblem() != nil},
		name:     strings.Clone(s.Name),
		summary:  string(summary),
		doc:      analyzer.Analyze(s),
	}
}

func writeIndexFile(w *mmapfile.Writer, records []*record) {
	docs, allMetadata := make([]*index.Doc, len(records)), make([]metadata, len(records))
	for i, r := range records {
		docs[i] = r.doc
		allMetadata[i] = r.metadata
	}
	mmapfile.WriteArray(w, []uint64{rand.Uint64() | 1})
	index.Write(w, docs)
	mmapfile.WriteArray(w, allMetadata)
	mmapfile.WriteTable(w, len(records), func(i int) string { return records[i].paths })
	mmapfile.WriteTable(w, len(records), func(i int) string { return records[i].name })
	mmapfile.WriteTable(w, len(records), func(i int) string { return records[i].summary })
}

func readIndexFile(f *mmapfile.File) *indexFile {
	return &indexFile{
		mapping:   f,
		identity:  mmapfile.NextArray[uint64](f).At(0),
		segment:   index.Read(f),
		metadata:  mmapfile.NextArray[metadata](f),
		paths:     mmapfile.NextTable(f),
		names:     mmapfile.NextTable(f),
		summaries: mmapfile.NextTable(f),
	}
}

func newEmptyIndexFile() *indexFile {
	f := readIndexFile(mmapfile.NewInMemory(func(w *mmapfile.Writer) { writeIndexFile(w, nil) }))
	f.identity = 0
	return f
}

// listSkills returns the locations and fingerprints that the skills had when the file was written.
func (f *indexFile) listSkills() []*skillLocation {
	skills, allMetadata := make([]*skillLocation, f.metadata.Len()), f.metadata.All()
	for recordIndex, paths := range f.paths.Strings() {
		skills[recordIndex] = &skillLocation{
			paths:       strings.Split(paths, pathSeparator),
			fingerprint: allMetadata[recordIndex].fingerprint,
			cachedIn:    f,
			recordIndex: recordIndex,
			symlinks:    allMetadata[recordIndex].symlinks,
		}
	}
	return skills
}

// readRecords returns the records at recordIndexes without parsing the skills again.
func (f *indexFile) readRecords(recordIndexes []int) []*record {
	records := make([]*record, len(recordIndexes))
	for i, doc := range f.segment.ExtractDocs(recordIndexes) {
		recordIndex := recordIndexes[i]
		records[i] = &record{
			metadata: f.metadata.At(recordIndex),
			paths:    f.paths.String(recordIndex),
			name:     f.names.String(recordIndex),
			summary:  f.summaries.String(recordIndex),
			doc:      doc,
		}
	}
	return records
}
