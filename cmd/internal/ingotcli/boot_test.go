package ingotcli

import (
	"bytes"
	"os"
	"strings"
	"testing"
)

func TestBootCommandLine(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("disk.raw", []byte("\xf4"+strings.Repeat("\x00", 509)+"\x55\xaa"), 0o600); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]struct {
		status  int
		message string
	}{
		"disk.raw --run uname -a":         {exitUsage, "-a"},
		"disk.raw --run cat file":         {exitUsage, "in quotes"},
		"disk.raw --firmware efi":         {exitUsage, "one of [bios uefi secure-boot]"},
		"disk.raw --forward 70000:22":     {exitUsage, "two ports"},
		"disk.raw --forward 1:22,x=y":     {exitUsage, "two ports"},
		"disk.raw --memory 0":             {exitUsage, "must be positive"},
		"absent.raw":                      {exitBootFailed, "no such file"},
		"disk.raw --console-log disk.raw": {exitBootFailed, "would overwrite the image"},
		"disk.raw --arch x86_64 --accel TCG --run true --timeout 1ms": {exitTimeout, "timed out after 1ms"},
	} {
		var output bytes.Buffer
		if got := Main(strings.Fields("boot "+args), &output, &output); got != want.status || !strings.Contains(output.String(), want.message) {
			t.Errorf("ingot boot %s: exit %d with %q; want %v", args, got, &output, want)
		}
	}
}
