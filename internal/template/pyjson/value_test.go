package pyjson

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func mustParse(t *testing.T, text string) Value {
	t.Helper()
	value, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestPrintsLikePython(t *testing.T) {
	value := mustParse(t, "\ufeff{\"b\":1,\r\n\"a\":[1E2,1e16,1e-5,-0,null,true,\"é😀<'\\u007f\"],\"b\":{}}")
	for got, want := range map[string]string{
		value.JSON():       `{"b": {}, "a": [100.0, 1e+16, 1e-05, 0, null, true, "\u00e9\ud83d\ude00<'\u007f"]}`,
		value.PythonText(): `{'b': {}, 'a': [100.0, 1e+16, 1e-05, 0, None, True, "é😀<'\x7f"]}`,
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestErrorsNameTheLineAndNotTheContent(t *testing.T) {
	for _, text := range []string{"{\n\"secret\" 1}", "[\n\"secret\",]", "{\"a\": 1,\n}", "\n\"secret", "\n\"secret\\x\"", "\n\"secret\xff\"", "1\nsecret", "\n01", "\n" + strings.Repeat("[", 5000)} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), "line 2") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.20q: %v", text, err)
		}
	}
}

func TestAFloodOfValuesIsRefused(t *testing.T) {
	flood := func(depth, count int) []byte {
		return []byte(strings.Repeat("[", depth) + strings.Repeat("0,", count-1) + "0" + strings.Repeat("]", depth))
	}
	if list, err := Parse(flood(1, maxValues-1)); err != nil || len(list.Items()) != maxValues-1 {
		t.Errorf("at the limit: %v", err)
	}
	for _, text := range [][]byte{flood(1, maxValues), flood(MaxDepth, maxValues/10)} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), "limit of 1000000 values") {
			t.Errorf("%d bytes: %v", len(text), err)
		}
	}
}

func TestEqualAndMerge(t *testing.T) {
	if !Equal(mustParse(t, `{"a": 1, "b": [2]}`), mustParse(t, `{"b": [2.0], "a": 1}`)) {
		t.Error("key order or the form of a number counted")
	}
	if Equal(mustParse(t, `{"a": null}`), mustParse(t, `{"b": null}`)) || Equal(NewInt(1), mustParse(t, "NaN")) {
		t.Error("different values were equal")
	}
	merged := Merge(mustParse(t, `{"a": {"x": 1, "y": [1]}, "b": {}}`), mustParse(t, `{"c": 1, "b": null, "a": {"y": [2]}}`))
	if want := `{"a": {"x": 1, "y": [2]}, "b": null, "c": 1}`; merged.JSON() != want {
		t.Errorf("got %s, want %s", merged.JSON(), want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"a": [1, -2.5e3, "\ud83d\ude00", null, NaN], "": {}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		value, err := Parse(data)
		if err != nil {
			if json.Valid(data) && utf8.Valid(data) && len(data) < MaxDepth {
				t.Fatalf("refused valid JSON: %v", err)
			}
			return
		}
		if again := mustParse(t, value.Indented(2)); again.JSON() != value.JSON() || !Equal(again, value.Sorted()) {
			t.Fatalf("%s became %s", value.JSON(), again.JSON())
		}
	})
}
