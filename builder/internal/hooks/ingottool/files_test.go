package ingottool_test

import (
	"testing"

	"github.com/ingot/ingot/internal/testkit/fixture"
)

func TestInstallStatic(t *testing.T) {
	b := newBuild(t, fixture.Files{
		"a/static/etc/=0700":           "",
		"a/static/etc/sudoers":         "new",
		"a/static/etc/was-link":        "file",
		"a/static/etc/link":            "-> /nowhere",
		"a/static/etc/motd.orig":       "leftover",
		"a/static/lib/plugin.so=0664":  "library",
		"a/static/lib64":               "-> elsewhere",
		"a/static/opt/it's é/core":     "#!core",
		"a/static/opt/key/=0700":       "",
		"a/static/opt/key/-.a b=0600":  "secret",
		"a/static/opt/key/.hidden":     "dot",
		"a/static/opt/shared/=0777":    "",
		"a/static/opt/shared/.git/ref": "x",
	}, "install-static a")
	fixture.Files{"etc/=0751": "", "etc/sudoers=0440": "old", "etc/was-link": "-> kept", "etc/kept": "kept"}.Write(t, b.image)
	fixture.Mentions(t, b.run(), "Not installing /etc/motd.orig")
	fixture.Files{
		"etc/=0751": "", "etc/sudoers=0440": "new", "etc/was-link": "file", "etc/kept": "kept",
		"etc/link": "-> /nowhere", "etc/motd.orig": fixture.Absent,
		"lib": "-> usr/lib", "lib64": "-> usr/lib64", "usr/lib/plugin.so=0644": "library",
		"opt/it's é/core=0755": "#!core", "opt/key/=0700": "", "opt/key/-.a b=0600": "secret", "opt/key/.hidden": "dot",
		"opt/shared/=0755": "", "opt/shared/.git": fixture.Absent,
		"packages": "rsync\n",
	}.Expect(t, b.image)

	newBuild(t, nil, "install-static").run()
	newBuild(t, fixture.Files{"a/static/bin": "file"}, "install-static a").try().expect(t, 1, "cannot replace the folder /bin")
}

func TestInstallBinAndInitScripts(t *testing.T) {
	b := newBuild(t, fixture.Files{
		"a/bin/tool=0600":                  "echo tool",
		"a/bin/__pycache__/x":              "",
		"a/init-scripts/systemd/a.service": "unit",
		"a/init-scripts/sysv/a":            "#!sysv",
	}, "install-bin dib-init-system a")
	b.run()
	fixture.Files{
		"usr/local/bin/tool=0755": "echo tool", "usr/lib/systemd/system/a.service=0644": "unit", "etc/init.d": fixture.Absent,
	}.Expect(t, b.image)
	b.inImage("dib-init-system").expectOutput(t, "systemd\n")

	openrc := newBuild(t, fixture.Files{"a/init-scripts/openrc/a": "#!a", "a/bin/rc-update": "#!/bin/sh\necho rc-update $*"},
		"install-bin dib-init-system a", "DIB_INIT_SYSTEM=openrc")
	fixture.Mentions(t, openrc.run(), "rc-update add a default")
	newBuild(t, nil, "dib-init-system", "DIB_INIT_SYSTEM=").try().expect(t, 1, "must export it as systemd")
}

func TestInstallTypes(t *testing.T) {
	files := fixture.Files{}
	for _, folder := range []string{"a-source", "a-package", "my-b-source", "my-b-from-pip", "my_c-source", "my_c-package"} {
		files["a/install.d/"+folder+"-install/50-"+folder] = "#!/bin/sh\necho " + folder
	}
	newBuild(t, files, "install-types a", "DIB_INSTALLTYPE_my_b=from-pip", "DIB_INSTALLTYPE_my_c=package").
		try().expectOutput(t, "a-source\nmy-b-from-pip\nmy_c-package\n")
	newBuild(t, nil, "install-types").run()
}

func TestManifests(t *testing.T) {
	b := newBuild(t, nil, "element-manifest", "DIB_ARGS=-o x", "DIB_ENV=declare -x DIB_A=\"1\"")
	b.run()
	fixture.Files{
		"etc/dib-manifests/=0755":                     "",
		"etc/dib-manifests/dib_arguments=0600":        "-o x\n",
		"etc/dib-manifests/dib-element-manifest=0600": "element-manifest\nmanifests\nos\n",
	}.Expect(t, b.image)
	fixture.Files{
		"my image.d/dib-manifests/dib_environment":      "declare -x DIB_A=\"1\"\n",
		"my image.d/dib-manifests/dib-element-manifest": "element-manifest\nmanifests\nos\n",
	}.Expect(t, b.work)
}

func TestModprobe(t *testing.T) {
	b := newBuild(t, fixture.Files{"a/modprobe.d/a.conf": "options a x=1\r\n", "a/modprobe.d/README": ""},
		"modprobe a", "DIB_MODPROBE_BLACKLIST=nouveau, floppy\npcspkr")
	b.run()
	fixture.Files{
		"etc/modprobe.d/a.conf=0644":    "options a x=1\n",
		"etc/modprobe.d/README":         fixture.Absent,
		"etc/modprobe.d/blacklist.conf": "blacklist nouveau\nblacklist floppy\nblacklist pcspkr\n",
	}.Expect(t, b.image)
}

func TestLinksInTheImageLeadNowhereOutsideIt(t *testing.T) {
	outside := fixture.Files{"victim": "untouched"}.Dir(t)
	b := newBuild(t, nil, "")
	fixture.Files{"folder": "-> " + outside, "file": "-> " + outside + "/victim", "up": "-> ../.."}.Write(t, b.image)
	b.onHost(`ingot-tool remove /folder/victim; ingot-tool mkdir /folder/made /up/above; echo x | ingot-tool write /file`).expect(t, 0)
	fixture.Files{"victim": "untouched", "made": fixture.Absent}.Expect(t, outside)
	fixture.Files{outside + "/victim": "x\n", outside + "/made/": "", "above/": ""}.Expect(t, b.image)
}

func TestDibPythonLastsOnlyForTheBuild(t *testing.T) {
	b := newBuild(t, fixture.Files{
		"a/install.d/10-python":  "#!/bin/sh\nprintf '#!/bin/sh\\necho I am python' >/usr/bin/$DIB_PYTHON; chmod +x /usr/bin/python3",
		"a/post-install.d/10-go": "#!/bin/sh\ndib-python",
	}, "dib-python a")
	b.try().expectOutput(t, "I am python\n")
	fixture.Files{"usr/local/bin/dib-python": fixture.Absent}.Expect(t, b.image)
}

func TestSysctlOnlyWritesFilesDuringABuild(t *testing.T) {
	b := newBuild(t, fixture.Files{"a/bin/sysctl": "#!/bin/sh\necho touched the kernel"}, "install-bin sysctl a")
	b.run()
	b.inImage(`sysctl-set-value vm.x 10 $'why\nnot'; unset IMAGE_ELEMENT; sysctl-set-value vm.x 10`).expectOutput(t, "")
	fixture.Files{"etc/sysctl.d/vm.x.conf=0644": "# why\n# not\nvm.x = 10\n"}.Expect(t, b.image)
	b.inImage("sysctl-write-value vm.x 1").expect(t, 1, "cannot set vm.x = 1")
	b.inImage("sysctl-write-value vm.x").expect(t, 1, "expected NAME VALUE")
	// ingot-tool on PATH is how the command knows that it is on the host.
	fixture.Files{"usr/local/bin/ingot-tool": "#!/bin/sh"}.Write(t, b.image)
	b.inImage("sysctl-set-value vm.y 1").expect(t, 1, "would change the build host")
}

func TestSelectBootKernelInitrdBorrowsTheLibrary(t *testing.T) {
	library := fixture.Files{"img-functions": "select_boot_kernel_initrd() { KERNEL=$1k RAMDISK=r; }"}.Dir(t)
	b := newBuild(t, fixture.Files{"a/finalise.d/10-ask": "#!/bin/sh\nselect-boot-kernel-initrd"},
		"install-bin select-boot-kernel-initrd a", "_LIB="+library)
	b.try().expectOutput(t, "/k:r\n")
	fixture.Files{"usr/lib/diskimage-builder": fixture.Absent}.Expect(t, b.image)
}
