// Package release holds the tests that keep what a release promised: its flags,
// the formats that it stored, and the plans of the built-in elements.
package release
