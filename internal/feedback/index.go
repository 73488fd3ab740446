package feedback

import (
	"bytes"
	"runtime"
	"slices"

	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/search/vector"
	"github.com/skillroute/skillroute/internal/store"
)

// maxExamples bounds the examples that are compared with a request.
const maxExamples = 8000

// decodedExample is a stored example in the form that is compared with a request.
type decodedExample struct {
	exampleMetadata
	name      string
	terms     Terms
	residuals []Weight
	embedding *vector.Packed // nil if it was read from a feedbackIndex
}

type exampleMetadata struct {
	id                 store.ID
	isTool, isFeedback bool
}

func (e *decodedExample) getExpected() Capability { return Capability{e.name, e.isTool} }

func decodeExample(record store.Example) decodedExample {
	example := decodedExample{
		exampleMetadata: exampleMetadata{record.ID, record.Kind == store.Tool, record.Source == store.FromFeedback},
		name:            record.Capability,
	}
	example.terms, example.residuals = DecodeRequest(record.Encoding)
	embedding := example.terms.ComputeEmbedding()
	example.embedding = new(embedding.Pack())
	return example
}

// feedbackIndex is the examples compiled into a memory-mapped file, so that routing does not open the store. Any
// process that changes the examples recompiles it.
type feedbackIndex struct {
	examplesVersion string // the result of Store.GetExamplesVersion
	embeddings      mmapfile.Array[vector.Packed]
	metadata        mmapfile.Array[exampleMetadata]
	names           mmapfile.Table
	terms           mmapfile.Table
	residuals       mmapfile.Table
}

func getIndexVersion() string { return "lessons 2 " + model.ShippedVectors().Digest() }

func compileIndex(examplesVersion string, records []store.Example) []byte {
	examples := make([]decodedExample, len(records))
	embeddings := make([]vector.Packed, len(records))
	metadata := make([]exampleMetadata, len(records))
	for i := range records {
		examples[i] = decodeExample(records[i])
		embeddings[i] = *examples[i].embedding
		metadata[i] = examples[i].exampleMetadata
	}
	var content bytes.Buffer
	_ = mmapfile.Write(&content, getIndexVersion(), func(w *mmapfile.Writer) { // bytes.Buffer cannot fail
		mmapfile.WriteArray(w, []byte(examplesVersion))
		mmapfile.WriteArray(w, embeddings)
		mmapfile.WriteArray(w, metadata)
		mmapfile.WriteTable(w, len(examples), func(i int) string { return examples[i].name })
		mmapfile.WriteTable(w, len(examples), func(i int) []byte { return mmapfile.Cast[byte](examples[i].terms) })
		mmapfile.WriteTable(w, len(examples), func(i int) []byte { return mmapfile.Cast[byte](examples[i].residuals) })
	})
	return content.Bytes()
}

func readIndex(file *mmapfile.File, err error) (compiled *feedbackIndex) {
	if err != nil || mmapfile.Guard(func() {
		compiled = &feedbackIndex{
			examplesVersion: string(mmapfile.NextArray[byte](file).All()),
			embeddings:      mmapfile.NextArray[vector.Packed](file),
			metadata:        mmapfile.NextArray[exampleMetadata](file),
			names:           mmapfile.NextTable(file),
			terms:           mmapfile.NextTable(file),
			residuals:       mmapfile.NextTable(file),
		}
	}) != nil {
		return nil
	}
	return compiled
}

func (compiled *feedbackIndex) readExample(i int) decodedExample {
	defer runtime.KeepAlive(compiled)
	return decodedExample{
		exampleMetadata: compiled.metadata.At(i),
		name:            compiled.names.String(i),
		terms:           slices.Clone(mmapfile.Cast[weightedTerm](compiled.terms.Bytes(i))),
		residuals:       slices.Clone(mmapfile.Cast[Weight](compiled.residuals.Bytes(i))),
	}
}
