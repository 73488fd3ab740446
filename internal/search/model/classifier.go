package model

import (
	"encoding/binary"
	"encoding/hex"

	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/search/vector"
)

// MaxClasses is the maximum number of outputs of a Classifier.
const MaxClasses = 48

// Features is the input of a Classifier.
type Features struct {
	Sparse []SparseFeature
	Dense  []float32
}

// SparseFeature is a hashed n-gram or flag. Key is never 0.
type SparseFeature struct {
	Key   uint32
	Value float32
}

// Classifier is a linear model with one score per class. Its file has an 8-byte digest, the number of dense inputs as
// 64 bits, a vector.Layer for the bias and one for each dense input, then a hash table of sparseRow with linear
// probing.
type Classifier struct {
	digest []byte
	bias   *vector.Layer
	dense  []vector.Layer
	sparse []sparseRow
}

type sparseRow struct {
	key     uint32 // 0 in an empty slot
	scale   float32
	weights [MaxClasses]int8
}

// NewClassifier returns a classifier backed by file, without copying.
func NewClassifier(file []byte) *Classifier {
	const headerBytes, layerBytes = digestBytes + 8, 4 * vector.LayerWidth
	layerCount := 1 + binary.LittleEndian.Uint64(file[digestBytes:])
	layers := mmapfile.Cast[vector.Layer](file[headerBytes:])[:layerCount]
	return &Classifier{
		digest: file[:digestBytes],
		bias:   &layers[0],
		dense:  layers[1:],
		sparse: mmapfile.Cast[sparseRow](file[headerBytes+layerCount*layerBytes:]),
	}
}

// Digest identifies the classifier's weights.
func (c *Classifier) Digest() string { return hex.EncodeToString(c.digest) }

// Classify returns each class's score, clamped to [0, 1].
func (c *Classifier) Classify(features *Features) (scores [MaxClasses]float32) {
	sums := *c.bias
	sums.AddProducts(c.dense, features.Dense)
	for _, feature := range features.Sparse {
		if row := c.findRow(feature.Key); row != nil {
			scale := feature.Value * row.scale
			for class, weight := range &row.weights {
				sums[class] += float32(scale * float32(weight))
			}
		}
	}
	for class := range scores {
		scores[class] = min(max(sums[class], 0), 1)
	}
	return scores
}

func (c *Classifier) findRow(key uint32) *sparseRow {
	for slot := int(uint64(key) * uint64(len(c.sparse)) >> 32); slot < len(c.sparse) &&
		c.sparse[slot].key != 0; slot++ {
		if c.sparse[slot].key == key {
			return &c.sparse[slot]
		}
	}
	return nil
}
