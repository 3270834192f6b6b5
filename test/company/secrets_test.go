package company_test

import (
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

func TestSecretVariablesReachNoLogOrRecord(t *testing.T) {
	t.Parallel()
	s := site.New(t)
	s.Env = append(s.Env, "DIB_DB=postgresql://app:Tr0ub4dor@db/x", "DIB_DEPLOY_KEY=k3y-material", "DIB_PULP_AUTH=me:c0rrect-horse",
		"DIB_LICENCE=77-ab-cd", "DIB_PIN=4711-0815", "DIB_MY_PASSWORD=debian", "DIB_DISTRIBUTION_MIRROR=http://mirror.test/debian")
	s.Element("mine", site.Files{
		"environment.d/10-mine": `export INGOT_SECRETS="${INGOT_SECRETS:-} OWN DIB_PIN"` + "\n" + `export OWN=$(echo from-the-elem)ent`,
		"install.d/50-mine":     site.Hook(`set -x; echo "$DIB_DB $DIB_DEPLOY_KEY $DIB_PULP_AUTH $DIB_LICENCE $DIB_PIN $OWN me:$DIB_MY_PASSWORD"`),
	})
	log := s.Run(tiny("-x", "--secret", "DIB_LICENCE", "manifests", "mine")...)
	expectNowhere(t, s, log, "Tr0ub4dor", "k3y-material", "c0rrect-horse", "77-ab-cd", "4711-0815", "from-the-element", "me:debian")
	site.Contains(t, s.Read("image.d/dib-manifests/dib_environment"), `DIB_MY_PASSWORD="***"`, "http://mirror.test/debian", "postgresql://***@db/x")
}

const token = "glpat-0123456789abcdef"

func secretSite(t *testing.T, hooks site.Files) *site.Site {
	t.Parallel()
	s := site.New(t)
	s.Write("my secrets", site.Files{"token": token + "\n"})
	s.Element("mine", hooks)
	return s
}

func TestASecretFileIsReadAndNotKept(t *testing.T) {
	s := secretSite(t, site.Files{
		"extra-data.d/50-host": site.Hook(`cat "$INGOT_SECRET_DIR/token"`),
		"install.d/40-other":   site.Hook(`cat /proc/sys/kernel/random/uuid >/other`),
		"install.d/50-copy":    site.Hook(`cat "$INGOT_SECRET_DIR/token" | tee /root/.netrc; head -c 3 /root/.netrc >/derived`),
		"install.d/60-move":    site.Hook(`mv /root/.netrc /root/moved`),
		"install.d/70-remove":  site.Hook(`rm /root/moved`),
	})
	log := s.Run(tiny("-x", "--secret-file", "token=my secrets/token", "mine")...)
	first := s.ReadTar("image.tar")
	site.Contains(t, first["/derived"].Content, "glp")
	expectNowhere(t, s, log, token)

	s.Run("bash", "-c", `"$@" --secret-file token=<(echo renewed-0123456789)`, "bash", "disk-image-create", "-x", "-n", "-t", "tar", "-o", "image", "tiny", "mine")
	second := s.ReadTar("image.tar")
	site.Contains(t, second["/derived"].Content, "ren")
	if second["/other"].Content != first["/other"].Content {
		t.Error("a step that does not read the secret ran again")
	}
}

func TestAnImageThatHoldsASecretFileIsRefused(t *testing.T) {
	s := secretSite(t, site.Files{"install.d/50-copy": site.Hook(`echo "token = $(<"$INGOT_SECRET_DIR/token")" >/etc/app.conf`)})
	log := mustFail(t, s, tiny("--secret-file", "token=my secrets/token", "mine")...)
	site.Contains(t, log, "/etc/app.conf holds the secret file token")
	expectNowhere(t, s, log, token)
}

func TestBadSecretOptions(t *testing.T) {
	s := secretSite(t, nil)
	for option, want := range map[string]string{
		"--secret-file=" + token:       "write NAME=PATH",
		"--secret-file=a=" + token:     "the file for a cannot be read: no such file",
		"--secret-file=../a=/dev/null": "write NAME=PATH",
		"--secret-file=a=/dev/zero":    "larger than 1 MiB",
		"--secret=DIB_X=" + token:      "give only the names of variables",
	} {
		log := mustFail(t, s, tiny(option)...)
		if site.Contains(t, log, want); strings.Contains(log, token) {
			t.Errorf("%s is quoted:\n%s", option, log)
		}
	}
}
