package qemuimg

import (
	"slices"
	"testing"
)

func TestParse(t *testing.T) {
	got, err := Parse(" A = 1,flag,,path=x,,y=z, a=2,\r\n")
	if want := (Options{{"flag", "on"}, {"path", "x,y=z"}, {"a", "2"}}); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

// What qemu-img is given must mean what was checked.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"compat=0.10", "a=,,,b", "a=1,,, ,b", "=", ",,"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		options, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(options.String()); err != nil || !slices.Equal(again, options) {
			t.Errorf("%q reads back as %q, %v", options, again, err)
		}
	})
}
