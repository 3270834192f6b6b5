package ingottool_test

import (
	"testing"

	"github.com/ingot/ingot/internal/testkit/fixture"
)

func TestPackagesGoInOneSortedBatchForEachPhase(t *testing.T) {
	b := newBuild(t, fixture.Files{
		"a/package-installs.yaml": "\ufeffzsh:\r\neditor:\r\ndropped:\r\n'lib*':\r\n" +
			"gcc: {build-only: true}\r\nnano: {uninstall: true}\r\nzlib: {uninstall: true}\r\n" +
			"early: {phase: pre-install.d}\r\nlate: {phase: post-install.d, when: FROM_ENV = yes}\r\n" +
			"binary: {installtype: package}\r\nsource: {installtype: source}\r\n",
		"a/environment.d/10-a":    "export FROM_ENV=yes",
		"a/pkg-map":               "\ufeff{\r\n\"family\": {\"debian\": {\"editor\": \"vim ed\", \"dropped\": \"\"}}}",
		"b/package-installs.json": "{\n\t\"zlib\": null,\n\t\"zsh\":{},\"editor\":null\n}",
	}, "package-installs a b", "DIB_INSTALLTYPE_a=package")
	b.run()
	fixture.Files{"packages": "early\nbinary,ed,editor,gcc,lib*,vim,zlib,zsh\n-e,gcc,nano\nlate\n"}.Expect(t, b.image)
	b.inImage("package-installs-v2 -n --uninstall --phase=install.d /tmp/package-installs.json").
		expectOutput(t, "install-packages -e gcc nano\n")
}

func TestPlainPackageLists(t *testing.T) {
	b := newBuild(t, fixture.Files{
		"a/install.d/package-installs-a": "\ufeff# tools\r\n\r\n  editor # mapped\r\n-compiler\r\nlast",
		"a/pkg-map":                      `{"default": {"editor": "vim", "compiler": "gcc"}}`,
	}, "package-installs a")
	b.run()
	fixture.Files{"packages": "gcc,last,vim\n-e,gcc\n"}.Expect(t, b.image)
}

func TestAnOverriddenElementKeepsItsPackages(t *testing.T) {
	b := newBuild(t, fixture.Files{"a/package-installs.yaml": "old:", "overrides/a/package-installs.yaml": "new:"}, "package-installs a")
	b.run()
	fixture.Files{"packages": "new,old\n"}.Expect(t, b.image)
}

func TestPackageFailuresStopTheBuild(t *testing.T) {
	newBuild(t, fixture.Files{"a/package-installs.yaml": "x:\n  when: UNSET = 1\n"}, "package-installs a").
		try().expect(t, 1, "a/package-installs.yaml:2: x depends on UNSET, which is not set")
	newBuild(t, fixture.Files{"a/package-installs.yaml": "x:", "os/bin/install-packages": "#!/bin/sh\nexit 100"}, "package-installs a").
		try().expect(t, 100)
	newBuild(t, fixture.Files{
		"a/package-installs.yaml":  "x:",
		"a/pre-install.d/50-spoil": "#!/bin/sh\necho '{' >/usr/share/pkg-map/a",
	}, "package-installs a").try().expect(t, 1, "/usr/share/pkg-map/a is not valid JSON")
}

func TestPkgMapCommand(t *testing.T) {
	b := newBuild(t, fixture.Files{"a/pkg-map": `{"default": {"x": "y"}}`}, "install-bin pkg-map a")
	b.run()
	b.inImage("pkg-map --prefix - x --element=a").expectOutput(t, "-y\n")
	b.inImage("pkg-map --element a").expectOutput(t, "")
	b.inImage("pkg-map --element none --missing-ok x").expectOutput(t, "x\n")
	b.inImage("pkg-map --element a other").expect(t, 1, "no entry for other on debian")
	b.inImage("pkg-map --element none x").expect(t, 2, "/usr/share/pkg-map/none does not exist")
	b.inImage("pkg-map x").expect(t, 1, "either --element or --pkg-map")
}

func TestSvcMap(t *testing.T) {
	b := newBuild(t, fixture.Files{
		"a/svc-map": "web: {default: httpd, debian: apache2}\ndb: {default: mysql, ubuntu: mariadb, debian: x}\n" +
			"'on': {default: '123'}\nown: {default: other}\nrpm: {redhat: x}\n",
	}, "install-bin svc-map a", "DISTRO_NAME=ubuntu")
	fixture.Files{"lib/systemd/system/own.service": ""}.Write(t, b.image)
	b.run()
	b.inImage("svc-map web db on own rpm unknown").expectOutput(t, "apache2\nmariadb\n123\nown\nrpm\nunknown\n")
}
