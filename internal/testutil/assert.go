package testutil

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

// Check fails the test immediately if err is not nil.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must returns value, and panics if err is not nil. It wraps a call in an expression: Must(os.ReadFile(path)).
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// AssertEqual marks the test as failed unless actual and expected are deeply equal.
func AssertEqual[T any](t testing.TB, actual, expected T) {
	t.Helper()
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("values differ\n  actual: %+v\nexpected: %+v", actual, expected)
	}
}

// AssertContains marks the test as failed for each of substrings that text lacks.
func AssertContains(t testing.TB, text string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if !strings.Contains(text, substring) {
			t.Errorf("expected %q in:\n%s", substring, text)
		}
	}
}

// AssertNotContains marks the test as failed for each of substrings that occurs in text.
func AssertNotContains(t testing.TB, text string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if strings.Contains(text, substring) {
			t.Errorf("unexpected %q in:\n%s", substring, text)
		}
	}
}

// WaitTimeout is how long WaitUntil polls. It allows for a heavily loaded CI runner.
const WaitTimeout = 30 * time.Second

// WaitUntil polls condition until it returns true, and fails the test immediately after WaitTimeout.
// description completes the sentence "timed out waiting until".
func WaitUntil(t testing.TB, description string, condition func() bool) {
	t.Helper()
	deadline := time.Now().Add(WaitTimeout)
	for !condition() {
		if time.Now().After(deadline) {
			t.Fatalf("timed out after %v waiting until %s", WaitTimeout, description)
		}
		time.Sleep(5 * time.Millisecond)
	}
}
