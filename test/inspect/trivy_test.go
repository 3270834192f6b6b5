//go:build slow

package inspect_test

import (
	"encoding/json"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

// advisory is made up. The fields with names are those of trivy's database.
type advisory struct {
	bucket, pkg, id    string
	FixedVersion       string   `json:",omitempty"`
	VulnerableVersions []string `json:",omitempty"`
}

func writeTrivyDatabase(t *testing.T, s *site.Site, advisories []advisory) {
	s.Run("rm", "-rf", "trivy")
	s.Write("trivy/db", site.Files{"metadata.json": `{"Version": 2, "NextUpdate": "2999-01-01T00:00:00Z", "DownloadedAt": "2020-01-01T00:00:00Z"}`})
	db, err := bbolt.Open(s.Path("trivy/db/trivy.db"), 0o644, nil)
	fixture.Check(t, err)
	fixture.Check(t, db.Update(func(tx *bbolt.Tx) error {
		details, err := tx.CreateBucket([]byte("vulnerability"))
		fixture.Check(t, err)
		for _, a := range advisories {
			system, err := tx.CreateBucketIfNotExists([]byte(a.bucket))
			fixture.Check(t, err)
			pkg, err := system.CreateBucketIfNotExists([]byte(a.pkg))
			fixture.Check(t, err)
			value, err := json.Marshal(a)
			fixture.Check(t, err)
			fixture.Check(t, pkg.Put([]byte(a.id), value))
			fixture.Check(t, details.Put([]byte(a.id), []byte(`{"Severity": "HIGH"}`)))
		}
		return nil
	}))
	fixture.Check(t, db.Close())
	s.Own("trivy")
}

// scan returns the advisories that the real trivy finds, with no network.
func scan(t *testing.T, s *site.Site, sbom string) []string {
	trivy, err := exec.LookPath("trivy")
	fixture.Check(t, err)
	s.Run("unshare", "-rn", trivy, "sbom", "--cache-dir", "trivy", "--skip-db-update", "--offline-scan", "--format", "json", "--output", "report.json", sbom)
	type result struct {
		Vulnerabilities []struct{ VulnerabilityID string }
	}
	found := map[string]bool{}
	for _, r := range decode[struct{ Results []result }](t, s.Read("report.json")).Results {
		for _, v := range r.Vulnerabilities {
			found[v.VulnerabilityID] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

func trivyMatchesEverySource(t *testing.T, s *site.Site) {
	sources := shell(s, `mkdir dpkg; ingot cat vendor.qcow2 /var/lib/dpkg/status >dpkg/status; ingot sbom vendor.qcow2 >sbom.json
		dpkg-query --admindir dpkg -Wf '${source:Package} ${source:Version}\n' | sort -u`)
	advisories := []advisory{{bucket: "debian 12", pkg: "linux", id: "OPEN-linux", FixedVersion: "999"}}
	want := []string{"OPEN-linux"}
	oldest := map[string]bool{}
	for line := range strings.Lines(sources) {
		name, version, _ := strings.Cut(strings.TrimSpace(line), " ")
		// One is fixed just after the installed version, and one in it.
		advisories, want = append(advisories, advisory{bucket: "debian 12", pkg: name, id: "OPEN-" + name, FixedVersion: version + "+1"}), append(want, "OPEN-"+name)
		if !oldest[name] {
			advisories, oldest[name] = append(advisories, advisory{bucket: "debian 12", pkg: name, id: "FIXED-" + name, FixedVersion: version}), true
		}
	}
	slices.Sort(want)
	writeTrivyDatabase(t, s, advisories)
	for _, sbom := range []string{"sbom.json", "record/sbom.cdx.json"} {
		equal(t, "the advisories for "+sbom, scan(t, s, sbom), slices.Compact(slices.Clone(want)))
	}
	t.Logf("%d source packages", len(oldest))
}

func TestTrivyReadsRPMsAndVirtualenvs(t *testing.T) {
	s := site.New(t)
	s.Write("alma/opt/venv/lib/python3.9/site-packages", site.Files{"Jinja2-1.0.dist-info/METADATA": metadata("Jinja2", "")})
	shell(s, makeRPMImage+"\ningot sbom alma.tar >sbom.json")
	writeTrivyDatabase(t, s, []advisory{
		{bucket: "alma 9", pkg: "tool-libs", id: "OPEN-rpm", FixedVersion: "4:1.0-4.el9"},
		{bucket: "alma 9", pkg: "tool-libs", id: "FIXED-rpm", FixedVersion: "3:2.0-1.el9"},
		{bucket: "pip::GitHub Security Advisory pip", pkg: "jinja2", id: "OPEN-pip", VulnerableVersions: []string{"<2"}},
	})
	equal(t, "the advisories", scan(t, s, "sbom.json"), []string{"OPEN-pip", "OPEN-rpm"})
}
