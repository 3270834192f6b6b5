package ociregistry

import "testing"

func TestCallerUID(t *testing.T) {
	for uidMap, want := range map[string]int{"  0  1000  1\n  1  100000  65536\n": 1000, "0 0 4294967295\n": 0, "": 0} {
		if got := callerUID(uidMap, 0); got != want {
			t.Errorf("%q: got %d", uidMap, got)
		}
	}
}
