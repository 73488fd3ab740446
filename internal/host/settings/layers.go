package settings

import (
	"cmp"
)

// layer is one of several settings files.
type Layer struct {
	Tree
	Path string
}

// Layers is a list of settings files, highest precedence first.
type Layers []Layer

// Find returns the first layer with a value at keys, or an empty layer.
func (layers Layers) Find(keys ...string) Layer {
	for _, layer := range layers {
		if layer.Get(keys...) != nil {
			return layer
		}
	}
	return Layer{}
}

// Get returns the effective value at keys, or nil.
func (layers Layers) Get(keys ...string) any { return layers.Find(keys...).Get(keys...) }

// GetString returns the effective string at keys, or "".
func (layers Layers) GetString(keys ...string) string { return layers.Find(keys...).GetString(keys...) }

// GetNumber returns the effective number at keys, or fallback.
func (layers Layers) GetNumber(fallback float64, keys ...string) float64 {
	return layers.Find(keys...).GetNumber(fallback, keys...)
}

// ReadLayers calls ReadFile for each of paths. It skips the files that fail, and returns the first error.
func ReadLayers(paths ...string) (layers Layers, err error) {
	for _, path := range paths {
		tree, readErr := ReadFile(path)
		err = cmp.Or(err, readErr)
		if readErr == nil {
			layers = append(layers, Layer{tree, path})
		}
	}
	return layers, err
}
