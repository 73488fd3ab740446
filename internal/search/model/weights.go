package model

import (
	_ "embed"
	"sync"
	"unsafe"
)

// Weights is one consistent set of trained models.
type Weights struct {
	Vectors Vectors
	// Subject scores a skill by what a request is about. Turn scores it for one turn of a conversation, and takes
	// Subject's output and both classifiers' as input.
	Subject, Turn               *Network
	PromptIntents, SkillIntents *Classifier
}

var (
	//go:embed subject.bin
	shippedSubject string
	//go:embed turn.bin
	shippedTurn string
	//go:embed prompt_intents.bin
	shippedPromptIntents string
	//go:embed skill_intents.bin
	shippedSkillIntents string
)

// Shipped returns the weights in the binary.
var Shipped = sync.OnceValue(func() *Weights {
	return &Weights{
		Vectors:       ShippedVectors(),
		Subject:       NewNetwork(asBytes(shippedSubject)),
		Turn:          NewNetwork(asBytes(shippedTurn)),
		PromptIntents: NewClassifier(asBytes(shippedPromptIntents)),
		SkillIntents:  NewClassifier(asBytes(shippedSkillIntents)),
	}
})

// asBytes does not copy. Embedded bytes need not be aligned, which every released platform allows.
func asBytes(embedded string) []byte { return unsafe.Slice(unsafe.StringData(embedded), len(embedded)) }
