package overcloud_test

import (
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

// The base has no packages, so this is about the packing. The slow tests boot a real ramdisk.
func TestDeployRamdiskIsPackedOnce(t *testing.T) {
	s := newTinySite(t)
	s.Set("TINY_PROGRAMS", "cpio gzip")
	s.Set("DIB_DEPLOY_RAMDISK_COMPRESS", "gzip -n")
	s.Set("DIB_DEPLOY_RAMDISK_KEEP", "/*/modules/*/kernel/drivers/gpu")
	s.Element("site-drivers", site.Files{
		"element-provides": "dhcp-all-interfaces\npackage-installs\nsysprep\n",
		"install.d/50-drivers": site.Hook(`
			mkdir -p /boot /etc/lvm /usr/lib/modules/1/{updates,kernel/{sound,drivers/gpu}}
			echo kernel >/boot/vmlinuz-1
			touch /boot/initrd.img-1 /usr/lib/modules/1/{updates/site,kernel/sound/snd,kernel/drivers/gpu/drm}.ko`),
	})
	words := []string{"-n", "-o", "deploy", "tiny", "commands", "install-bin", "site-drivers", "ironic-deploy-ramdisk"}
	s.Build(words...)
	names := s.Run("sh", "-c", "gzip -d <deploy.initramfs | cpio --list --quiet")
	site.Contains(t, names+s.Read("deploy.kernel"), "\ninit\n", "/ironic-python-agent.service\n", "/site.ko\n", "/drm.ko\n", "\nkernel\n")
	for _, name := range []string{"snd.ko", "vmlinuz", "resolv.conf", "tmp/"} {
		if strings.Contains(names, name) {
			t.Errorf("the ramdisk holds %s", name)
		}
	}

	first := s.Read("deploy.initramfs")
	s.Run("rm", "deploy.initramfs")
	s.Build(words...)
	s.Verdicts("deploy").Cached("cleanup.d/99-write-deploy-ramdisk")
	if s.Read("deploy.initramfs") != first {
		t.Error("the cached ramdisk differs")
	}
}
