package chroot

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ingot/ingot/internal/host/place"
)

func TestEachRestrictionGetsItsFix(t *testing.T) {
	const appArmor = "sys/kernel/apparmor_restrict_unprivileged_userns"
	for _, c := range []struct {
		kind              place.Kind
		file, value, want string
	}{
		{place.Machine, "sys/user/max_user_namespaces", "0\n", "fix: sudo sysctl -w user.max_user_namespaces=15000"},
		{place.Machine, "sys/kernel/unprivileged_userns_clone", "0\n", "sysctl -w kernel.unprivileged_userns_clone=1"},
		{place.Machine, appArmor, "1\n", `"/opt/my tools/builder" flags=(unconfined) { userns, }' | sudo tee`},
		{place.Machine, "sys/user/max_user_namespaces", "100\n", "RestrictNamespaces="},
		{place.Docker, appArmor, "1\n", "--security-opt apparmor=ingot-container --security-opt seccomp=ingot-seccomp.json"},
		{place.Docker, "sys/user/max_user_namespaces", "0\n", "on the container's host, sudo sysctl"},
		{place.Podman, "self/attr/current", "system_u:system_r:container_t:s0", "label=type:container_engine_t ("},
		{place.Pod, "sys/user/max_user_namespaces", "0\n", "on the nodes: sysctl"},
		{place.Pod, appArmor, "1\n", "appArmorProfile to the Localhost profile ingot-container"},
	} {
		got := namespaceAdvice(fstest.MapFS{c.file: {Data: []byte(c.value)}}, "/opt/my tools/builder", place.Place{Kind: c.kind})
		if !strings.Contains(got, c.want) || c.kind != place.Machine && strings.Contains(got, "unconfined") {
			t.Errorf("got %q, want %q in it", got, c.want)
		}
	}
}

func TestAPodIsNeverToldToUseSudo(t *testing.T) {
	pod := place.Place{Kind: place.Pod, Sudo: true}
	for _, advice := range []string{
		userIDs.tooFew(alice, 0, 100000, pod).Error(), userIDs.outsideNamespace(alice, 0, pod).Error(),
		userIDs.helperAdvice(alice, pod), capabilityAdvice(pod),
	} {
		if strings.Contains(advice, "sudo") || !strings.Contains(advice, "securityContext") {
			t.Errorf("a pod's user cannot follow %q", advice)
		}
	}
}
