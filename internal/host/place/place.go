// Package place tells a machine from a container and a pod, so that a message
// can name a fix which the user is able to carry out there.
package place

import (
	"bytes"
	"io/fs"
	"os"
)

// Kind is what the program runs in.
type Kind int

// Docker stands for any container engine that is not Podman.
const (
	Machine Kind = iota
	Docker
	Podman
	Pod
)

// Place is where the program runs.
type Place struct {
	Kind Kind
	// Sudo is set where sudo is installed.
	Sudo bool
}

// Current returns the place of this process.
func Current() Place { return detect(os.DirFS("/"), os.Getenv) }

func detect(root fs.FS, getenv func(string) string) Place {
	has := func(name string) bool {
		_, err := fs.Stat(root, name)
		return err == nil
	}
	hosts, _ := fs.ReadFile(root, "etc/hosts")
	p := Place{Sudo: has("usr/bin/sudo")}
	switch {
	case getenv("KUBERNETES_SERVICE_HOST") != "" || bytes.HasPrefix(hosts, []byte("# Kubernetes-managed")):
		p.Kind = Pod
	case has("run/.containerenv"):
		p.Kind = Podman
	case has(".dockerenv"):
		p.Kind = Docker
	}
	return p
}

// AsRoot says how to run a command that changes the system's files.
func (p Place) AsRoot(command string) string {
	if p.Kind == Machine || p.Sudo && p.Kind != Pod {
		return "sudo " + command
	}
	return "build the container's image with RUN " + command
}

// Install says how to get Debian packages.
func (p Place) Install(packages string) string { return p.AsRoot("apt-get install " + packages) }

// OnKernel says how to run a command that changes the kernel's settings.
func (p Place) OnKernel(command string) string {
	switch p.Kind {
	case Machine:
		return "sudo " + command
	case Pod:
		return "have the cluster's administrator run this on the nodes: " + command
	}
	return "on the container's host, sudo " + command
}

// RunAsRoot says how to start a container as its own root.
func (p Place) RunAsRoot() string {
	if p.Kind == Pod {
		return "set runAsUser: 0 in the container's securityContext"
	}
	return "start the container with --user 0"
}
