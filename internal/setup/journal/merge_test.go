package journal

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/testutil"
)

// generateServer returns an object whose "env" maps some of the keys to one of two values.
func generateServer(random *rand.Rand, keys []string) map[string]any {
	env := map[string]any{}
	for _, key := range keys {
		if value := []any{nil, "one", "two"}[random.IntN(3)]; value != nil {
			env[key] = value
		}
	}
	return map[string]any{"env": env}
}

func TestMerge_NeverOverwritesAnEdit(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 16))
	keys := []string{"a", "b", "c"}
	getValue := func(server map[string]any, key string) any { return server["env"].(map[string]any)[key] }
	for range 2000 {
		base := generateServer(random, keys)
		next := generateServer(random, keys)
		current := generateServer(random, keys)
		doc, err := configedit.Parse(configedit.JSON, string(encodeJSON(current)))
		testutil.Check(t, err)
		changes, conflicts := Merge(base, next, current)
		for _, change := range changes {
			_, err := (&editor{Document: doc}).applyChange(change)
			testutil.Check(t, err)
		}
		var expectedConflicts, actualConflicts []string
		for _, key := range keys {
			baseValue := getValue(base, key)
			nextValue := getValue(next, key)
			expected := getValue(current, key)
			if expected == baseValue {
				expected = nextValue
			} else if nextValue != baseValue && nextValue != expected {
				expectedConflicts = append(expectedConflicts, key)
			}
			if actual, _ := doc.Get("env", key); actual != expected {
				t.Fatalf("Merge(%v, %v, %v): %s = %v, expected %v", base, next, current, key, actual, expected)
			}
		}
		for _, conflict := range conflicts {
			actualConflicts = append(actualConflicts, conflict.Path[1])
		}
		if !reflect.DeepEqual(actualConflicts, expectedConflicts) {
			t.Fatalf("Merge(%v, %v, %v): conflicts %v, expected %v",
				base, next, current, actualConflicts, expectedConflicts)
		}
	}
}
