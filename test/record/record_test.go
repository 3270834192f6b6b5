// Package record_test checks NAME.d of real builds on the tiny base. The SBOM is
// judged by CycloneDX's own schema and by the reference parser of package URLs.
package record_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/CycloneDX/cyclonedx-go"
	"github.com/package-url/packageurl-go"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/buildrecord/inventory"
	"github.com/ingot/ingot/internal/testkit/site"
)

func TestMain(m *testing.M) { site.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// moduleSchemas serves the schemas that come with CycloneDX's Go module.
type moduleSchemas struct{}

func (moduleSchemas) Load(url string) (any, error) {
	dir := must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/CycloneDX/cyclonedx-go").Output())
	// The module calls one of them .schemax.json.
	paths, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(dir)), "schema", strings.TrimSuffix(filepath.Base(url), ".json")+"*.json"))
	if len(paths) == 0 {
		return nil, os.ErrNotExist
	}
	return jsonschema.UnmarshalJSON(strings.NewReader(string(must(os.ReadFile(paths[0])))))
}

// checkSBOM validates the document and returns its package URLs.
func checkSBOM(t *testing.T, text string) (urls []string) {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(moduleSchemas{})
	compiler.AssertFormat()
	schema := must(compiler.Compile("http://cyclonedx.org/schema/bom-1.6.schema.json"))
	validate := func(text string) error {
		return schema.Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(text))))
	}
	if err := validate(text); err != nil {
		t.Errorf("%#v", err)
	}
	if validate(strings.Replace(text, "SHA-256", "SHA256", 1)) == nil {
		t.Error("the schema accepts a wrong document")
	}
	var bom cyclonedx.BOM
	if err := json.Unmarshal([]byte(text), &bom); err != nil {
		t.Fatal(err)
	}
	for _, component := range (*bom.Components)[1:] {
		if url := must(packageurl.FromString(component.PackageURL)); url.Name != component.Name || url.ToString() != component.PackageURL {
			t.Errorf("%s has the URL %s, whose canonical form is %s", component.Name, component.PackageURL, url.ToString())
		}
		urls = append(urls, component.PackageURL)
	}
	return urls
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func stanza(name, status, version, more string) string {
	return "Package: " + name + "\nStatus: " + status + "\nArchitecture: amd64\nVersion: " + version + "\n" + more +
		"Description: text\n Version: 0\n\n"
}

func TestDpkgImage(t *testing.T) {
	s := site.New(t)
	s.Element("system", site.Files{
		"element-deps":          "install-static\n",
		"static/etc/os-release": "ID=debian\nVERSION_ID=\"12\"\nVERSION_CODENAME=bookworm\n",
		"static/var/lib/dpkg/status": stanza("libstdc++6", "install ok installed", "12.2.0-14+deb12u1", "Source: gcc-12\n") +
			stanza("removed", "deinstall ok config-files", "1", "") +
			stanza("bsdutils", "hold ok installed", "1:2.38~rc1-5", "Source: util-linux (2.38~rc1-5)\n"),
		"install.d/50-mine": site.Hook("sleep 0.2"),
	})
	s.Build("-n", "-t", "raw,tar", "-o", "my.node", "tiny", "system")

	r, output, err := buildrecord.ForFile(s.Path("my.node.raw"))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "the image", r.Image, buildrecord.Image{
		Architecture: strings.TrimSpace(s.Run("dpkg", "--print-architecture")), PackageManager: inventory.Dpkg, Firmware: []string{},
		Distribution: inventory.Distribution{ID: "debian", Release: "12", Codename: "bookworm"}, MinDiskBytes: output.Size,
	})
	equal(t, "outputs", len(r.Outputs), 2)
	for _, output := range r.Outputs {
		equal(t, "the hash", output.SHA256+"  "+output.File+"\n", s.Run("sha256sum", output.File))
		site.Contains(t, s.Read("my.node.d/sbom.cdx.json"), output.SHA256)
	}
	if !slices.Contains(r.Elements, buildrecord.Element{Name: "system", Dir: s.Path("elements/system")}) || !slices.Contains(r.Elements, buildrecord.Element{Name: "install-static"}) {
		t.Errorf("elements: %v", r.Elements)
	}
	if !slices.ContainsFunc(r.Steps, func(step buildrecord.Step) bool {
		return step.Name == "install.d/50-mine" && step.Element == "system" && step.Seconds >= 0.2
	}) {
		t.Errorf("steps: %v", r.Steps)
	}
	arch := "?arch=amd64&distro=debian-12&upstream="
	equal(t, "package URLs", checkSBOM(t, s.Read("my.node.d/sbom.cdx.json")), []string{
		"pkg:deb/debian/bsdutils@1:2.38~rc1-5" + arch + "util-linux%402.38~rc1-5",
		"pkg:deb/debian/libstdc%2B%2B6@12.2.0-14%2Bdeb12u1" + arch + "gcc-12",
	})
}

const spec = `Name: perl-Text+Wrap
Epoch: 4
Version: 1.0^post
Release: 3.el9
BuildArch: noarch
Summary: x
License: x
%description
%files
%package -n plain
Epoch: 0
Summary: x
%description -n plain
%files -n plain
`

func TestRPMImage(t *testing.T) {
	s := site.New(t)
	s.Set("TINY_PROGRAMS", "rpm")
	s.Set("SOURCE_DATE_EPOCH", "1700000000")
	s.Element("system", site.Files{
		"element-deps":          "install-static\n",
		"static/etc/os-release": "ID=\"rhel\"\nVERSION_ID=\"9.4\"\n",
		"root.d/50-rpm": site.Hook(`
			cp -RL --parents /usr/lib/rpm/{rpmrc,macros} "$TARGET_ROOT"
			mkdir "$TARGET_ROOT/var/lib/rpm" && cp "$HOME"/db/rpmdb.sqlite "$TARGET_ROOT/var/lib/rpm"`),
	})
	s.Write("home", site.Files{"spec": spec})
	s.Run("bash", "-ec", `cd; rpmbuild --quiet -bb spec; rpm --dbpath ~/db --install --justdb --nodeps rpmbuild/RPMS/*/*`)

	var bills []string
	for range 2 {
		image := s.BuildTar("--no-cache", "system")
		for name := range image {
			if strings.Contains(name, "rpmdb") && name != "/var/lib/rpm/rpmdb.sqlite" {
				t.Errorf("listing the packages left %s in the image", name)
			}
		}
		bills = append(bills, s.Read("image.d/sbom.cdx.json"))
	}
	equal(t, "the SBOM of a second build", bills[1], bills[0])
	const source = "&upstream=perl-Text%2BWrap-1.0%5Epost-3.el9.src.rpm"
	equal(t, "package URLs", checkSBOM(t, bills[0]), []string{
		"pkg:rpm/redhat/perl-Text%2BWrap@1.0%5Epost-3.el9?arch=noarch&distro=rhel-9.4&epoch=4" + source,
		"pkg:rpm/redhat/plain@1.0%5Epost-3.el9?arch=noarch&distro=rhel-9.4&epoch=0" + source,
	})

	s.Element("no-rpm", site.Files{"finalise.d/50-remove": site.Hook("rm /usr/bin/rpm")})
	site.Contains(t, s.Build("-n", "-t", "tar", "tiny", "system", "no-rpm"), "the record and the SBOM list no packages")
	checkSBOM(t, s.Read("image.d/sbom.cdx.json"))
	site.Contains(t, s.Read("image.d/sbom.cdx.json"), `"aggregate": "unknown"`)
}

func TestNoSecretIsRecorded(t *testing.T) {
	s := site.New(t)
	for name, value := range map[string]string{
		"DIB_DEV_USER_PASSWORD": `hush<"1`, "MY_TOKEN": "hush2", "DIB_HEADER": "Bearer hush2", "OS_PASSWORD": "hush3", "UNRELATED": "hush4",
		"DIB_MIRROR": "http://me:hush5@mirror.invalid/", "DIB_FILE": "https://swift.invalid/f?temp_url_sig=hush6&temp_url_expires=1",
	} {
		s.Set(name, value)
	}
	s.Build("-n", "-t", "tar", "tiny", "manifests", "--mkfs-options", "-L hush3")
	all := s.Run("bash", "-c", "find image.d -type f -exec zcat -f {} +")
	site.Contains(t, all, `"DIB_DEV_USER_PASSWORD": "***"`, `"Bearer ***"`, "http://***@mirror.invalid/", "temp_url_sig=***&temp_url_expires=1", `"-L ***"`)
	if at := strings.Index(all, "hush"); at >= 0 {
		t.Errorf("image.d holds a secret: %.120s", all[max(0, at-60):])
	}
	equal(t, "package URLs of an image with no package manager", checkSBOM(t, s.Read("image.d/sbom.cdx.json")), nil)
}
