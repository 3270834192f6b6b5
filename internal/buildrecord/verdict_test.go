package buildrecord

import "testing"

func TestANoteWordsSeveralCauses(t *testing.T) {
	for want, causes := range map[string][]Cause{
		"": {{Kind: AlwaysRuns}},
		"runs because the variable A changed and the variable B changed": {{VariableChanged, "A"}, {VariableChanged, "B"}},
		"runs because the hook changed and /a and /b changed in the image, among other causes": {
			{Kind: HookChanged}, {PathChanged, "/a"}, {PathChanged, "/b"}, {PathChanged, "/c"},
		},
	} {
		if got := (Verdict{Causes: causes}).Note(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
