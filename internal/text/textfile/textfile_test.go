package textfile

import (
	"slices"
	"testing"
)

func TestLinesReadsEverySavedFormAlike(t *testing.T) {
	want := []Line{{1, "é"}, {4, "b"}}
	for name, data := range map[string]string{
		"clean":    "é\n\n# c\nb\n",
		"windows":  "\ufeffé\r\n\r\n# c\r\n b ",
		"old mac":  "é\r\r# c\rb\r",
		"utf-16le": "\xff\xfe\xe9\x00\n\x00\n\x00#\x00\n\x00b\x00",
		"utf-16be": "\xfe\xff\x00\xe9\x00\n\x00\n\x00#\x00\n\x00b",
	} {
		if got := Lines([]byte(data)); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}
