//go:build slow

package hosts_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
	"github.com/ingot/ingot/internal/text/shellquote"
)

const containersPage = "docs/guides/containers.md"

// TestPlaces types the commands of the docs and of the CI examples.
func TestPlaces(t *testing.T) {
	s := newSite(t)
	packages := exec.Command(filepath.Join(site.Checkout(), "packaging/build"), s.Path("share/dist"))
	packages.Env, packages.Stderr = append(os.Environ(), "ARCHES=amd64"), os.Stderr
	fixture.Check(t, packages.Run())
	s.Own("share")

	t.Run("wrappers", func(t *testing.T) {
		own := newSite(t)
		own.Run("ln", "-s", s.Path("share/dist"))
		wrapperRecipes(t, own)
	})
	t.Run("guest", func(t *testing.T) {
		for from, to := range map[string]string{
			"test/hosts/testdata/container-host": "elements/container-host",
			"test/hosts/testdata/demanding":      "share/project/elements/demanding",
			"testdata/elements/tiny":             "share/project/elements/tiny",
			"packaging/profiles":                 "share/project/packaging/profiles",
		} {
			fixture.Check(t, os.CopyFS(s.Path(to), os.DirFS(filepath.Join(site.Checkout(), from))))
		}
		s.Write("share/project", site.Files{
			"Containerfile": source(t, "Containerfile"), "images.yaml": strings.Replace(smallList, "[tiny]", "[tiny, demanding]", 1),
		})
		buildGuest(s)
		buildBase(t, s)
		g := bootGuest(t, s)
		onTheMachine(t, g)
		inContainers(t, g)
	})
}

func onTheMachine(t *testing.T, g *guest) {
	t.Run("tarball on a fresh account", func(t *testing.T) {
		script := "ln -s /mnt/share/dist\n" + codeUnder(t, "docs/install.md", "The tarball", "sh")
		site.Contains(t, g.run(t, "sudo useradd --create-home fresh; sudo runuser -u fresh -- env -C ~fresh bash -euc "+shellquote.Quote(script)), "ok       build an image")
	})
	t.Run("wheel", func(t *testing.T) {
		g.build(t, "python3 -m venv venv; VENV=$PWD/venv\n"+codeUnder(t, wrappersPage, "Before you start", "sh")+codeUnder(t, wrappersPage, "Bifrost", "sh")+
			"ELEMENTS_PATH=elements venv/bin/diskimage-builder --output-directory out images.yaml")
	})
	t.Run("deb and Zuul", func(t *testing.T) {
		var plays []struct {
			Environment map[string]string
			Tasks       []struct{ Loop []string }
		}
		readExample(t, "zuul-playbook.yaml", &plays)
		g.run(t, "sudo dpkg --install dist/ingot_*_amd64.deb; rm -rf ~/.cache")
		site.Contains(t, g.build(t, exports(plays[0].Environment)+strings.Join(plays[0].Tasks[0].Loop, "\n")), "confined by ingot (unconfined)")
	})
	const build = "ELEMENTS_PATH=elements disk-image-create -n -t tar -o other tiny"
	t.Run("newgrp", func(t *testing.T) {
		site.Contains(t, g.fail(t, "newgrp docker <<<'"+build+"'"), "the group docker", "newgrp dev")
	})
	t.Run("NFS", func(t *testing.T) {
		g.run(t, `sudo install -d -m 1777 /srv/export; echo '/srv/export 127.0.0.1(rw,fsid=0,no_subtree_check)' | sudo tee /etc/exports
			printf '[nfsd]\ngrace-time=10\n' | sudo tee /etc/nfs.conf.d/quick.conf
			sudo systemctl start nfs-server; sudo mount --mkdir -t nfs4 127.0.0.1:/ /mnt/nfs`)
		site.Contains(t, g.fail(t, "TMP_DIR=/mnt/nfs "+build+" --no-tmpfs"), "the work area /mnt/nfs is on a filesystem (nfs4)", "TMP_DIR")
	})
	t.Run("memory limit", func(t *testing.T) {
		output := g.fail(t, `mkdir -p greedy/greedy/install.d
			printf '#!/bin/sh\nexec tail /dev/zero\n' | install /dev/stdin greedy/greedy/install.d/50-greedy
			systemd-run --user --scope -p MemoryMax=200M -p OOMPolicy=continue env TMP_DIR=/var/tmp `+
			strings.Replace(build, "=elements", "=elements:greedy", 1)+" greedy --min-tmpfs 1")
		site.Contains(t, output, "(/var/tmp)", "memory limit of 200 MiB, and the kernel killed a process")
	})
}

func inContainers(t *testing.T, g *guest) {
	makeImage := func(t *testing.T, engine string) {
		g.run(t, engine+" import /mnt/share/base.tar localhost/debian\n"+
			strings.ReplaceAll(codeUnder(t, containersPage, "From a release and your own base", "sh"), "podman build", engine+" build"))
	}
	t.Run("rootless Podman", func(t *testing.T) {
		makeImage(t, "podman")
		commands := codeUnder(t, containersPage, "Rootless Podman", "sh")
		g.build(t, commands+"test -O out/small.qcow2")
		site.Contains(t, g.run(t, "podman run --rm ingot"), "ok       build an image", "ok       give hooks a whole sandbox")
	})
	g.run(t, codeUnder(t, containersPage, "Install the profiles", "sh"))
	t.Run("rootful Podman", func(t *testing.T) {
		makeImage(t, "sudo podman")
		site.Contains(t, g.fail(t, "sudo podman run --rm ingot"), "--security-opt apparmor=ingot-container (")
		site.Contains(t, g.build(t, codeUnder(t, containersPage, "Rootful Podman", "sh")), "confined by ingot-container (enforce)")
	})
	t.Run("Docker", func(t *testing.T) {
		makeImage(t, "docker")
		site.Contains(t, g.fail(t, "docker run --rm ingot"), "--security-opt seccomp=ingot-seccomp.json")
		site.Contains(t, g.build(t, codeUnder(t, containersPage, "Docker", "sh")), "confined by ingot-container (enforce)")
	})
	t.Run("the Kubernetes Job, imitated with Docker", func(t *testing.T) { g.build(t, jobAsDocker(t)) })
}

// jobAsDocker starts the example's pod for the first image, with the options that a kubelet would choose.
func jobAsDocker(t *testing.T) string {
	type profile struct {
		Name string `yaml:"localhostProfile"`
	}
	type container struct {
		WorkingDir string `yaml:"workingDir"`
		Command    []string
		Env        []struct{ Name, Value string }
		Security   struct {
			User         int  `yaml:"runAsUser"`
			Group        int  `yaml:"runAsGroup"`
			Escalation   bool `yaml:"allowPrivilegeEscalation"`
			Capabilities struct{ Drop, Add []string }
			Seccomp      profile `yaml:"seccompProfile"`
			AppArmor     profile `yaml:"appArmorProfile"`
		} `yaml:"securityContext"`
	}
	var job struct {
		Spec struct {
			Template struct {
				Spec struct{ Containers []container }
			}
		}
	}
	readExample(t, "kubernetes-job.yaml", &job)
	c := job.Spec.Template.Spec.Containers[0]
	command := fmt.Sprintf(`docker run --rm -v "$PWD:%s" -w %[1]s -e JOB_COMPLETION_INDEX=1 --user %d:%d --security-opt no-new-privileges=%t`+
		" --security-opt seccomp=/etc/docker/%s --security-opt apparmor=%s --cap-drop %s --cap-add %s",
		c.WorkingDir, c.Security.User, c.Security.Group, !c.Security.Escalation, c.Security.Seccomp.Name, c.Security.AppArmor.Name,
		strings.Join(c.Security.Capabilities.Drop, " --cap-drop "), strings.Join(c.Security.Capabilities.Add, " --cap-add "))
	for _, variable := range c.Env {
		// The guest has no registry.
		if variable.Name != "INGOT_CACHE_FROM" {
			command += " -e " + shellquote.Quote(variable.Name+"="+variable.Value)
		}
	}
	command += " ingot"
	for _, word := range c.Command {
		command += " " + shellquote.Quote(word)
	}
	return command
}

func readExample(t *testing.T, name string, into any) {
	t.Helper()
	fixture.Check(t, yaml.Unmarshal([]byte(source(t, "examples/ci/"+name)), into))
}

func exports(variables map[string]string) (script string) {
	for name, value := range variables {
		script += "export " + name + "=" + shellquote.Quote(value) + "\n"
	}
	return script
}
