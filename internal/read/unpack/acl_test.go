package unpack

import "testing"

func FuzzParseACL(f *testing.F) {
	f.Add("user::rw-,user:joe:r--:12\ngroup::r-- #effective:r--\nmask::r--,other::---")
	f.Fuzz(func(t *testing.T, text string) {
		acl, err := parseACL(text, func(string, string) (uint32, error) { return 1, nil })
		if size := len(EncodeACL(acl)); err == nil && size != 4+8*len(acl) {
			t.Errorf("%d entries take %d bytes", len(acl), size)
		}
	})
}
