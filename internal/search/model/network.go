package model

import (
	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/search/vector"
)

// Network turns a candidate's features into log-odds, by one hidden layer beside a linear path.
// Its file is the fields in order, as little-endian 32-bit floats.
type Network struct {
	featureMeans  []float32 // each feature's mean in training, which is subtracted from the input
	linearWeights []float32
	bias, output  *vector.Layer
	outputBias    float32
	weights       []vector.Layer // by feature
}

// NewNetwork returns a network backed by file, without copying.
func NewNetwork(file []byte) *Network {
	values := mmapfile.Cast[float32](file)
	const width = vector.LayerWidth
	inputs := (len(values) - 2*width - 1) / (width + 2)
	readNext := func(count int) []float32 {
		next := values[:count]
		values = values[count:]
		return next
	}
	return &Network{
		featureMeans:  readNext(inputs),
		linearWeights: readNext(inputs),
		bias:          (*vector.Layer)(readNext(width)),
		output:        (*vector.Layer)(readNext(width)),
		outputBias:    readNext(1)[0],
		weights:       mmapfile.Cast[vector.Layer](readNext(inputs * width)),
	}
}

// InputCount is the number of features that the network was trained on.
func (n *Network) InputCount() int { return len(n.featureMeans) }

// runForwardPass returns the hidden layer before its activation, and the log-odds. It subtracts featureMeans from
// features.
func (n *Network) runForwardPass(features []float32) (hidden vector.Layer, logOdds float32) {
	hidden = *n.bias
	logOdds = n.outputBias
	for i := range features {
		features[i] -= n.featureMeans[i]
		logOdds += float32(features[i] * n.linearWeights[i])
	}
	hidden.AddProducts(n.weights, features)
	for j, value := range hidden {
		logOdds += float32(vector.MaxNonNegative(0, value) * n.output[j])
	}
	return hidden, logOdds
}

// ComputeLogOdds scores a candidate. It overwrites features.
func (n *Network) ComputeLogOdds(features []float32) float32 {
	_, logOdds := n.runForwardPass(features)
	return logOdds
}

// AttributeFeatures replaces each feature with its contribution to the log-odds, and returns the log-odds of the
// mean candidate. The contributions and the result sum to ComputeLogOdds.
func (n *Network) AttributeFeatures(features []float32) (typical float32) {
	hidden, _ := n.runForwardPass(features)
	// Each unit's change is shared among the features in proportion to their inputs to it.
	var slopes vector.Layer
	typical = n.outputBias
	for j, value := range hidden {
		baseActivation := max(n.bias[j], 0)
		typical += baseActivation * n.output[j]
		if value != n.bias[j] {
			slopes[j] = n.output[j] * (max(value, 0) - baseActivation) / (value - n.bias[j])
		}
	}
	for i := range features {
		slope := n.linearWeights[i]
		for j, weight := range n.weights[i] {
			slope += weight * slopes[j]
		}
		features[i] *= slope
	}
	return typical
}
