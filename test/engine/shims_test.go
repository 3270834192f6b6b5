package engine_test

import (
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

// vendorsGRUB imitates an rpm transaction that unpacks GRUB and then runs a
// scriptlet. Like the real tools without a device, each of its tools fails.
var vendorsGRUB = site.Files{
	"root.d/20-rpm": site.Hook(`cp "$TARGET_ROOT"/usr/bin/{false,rpm}`),
	"bin/transaction": site.Hook(`
		read -r _ path </etc/rpm/macros.ingot-grub
		[[ -d /boot/grub2 ]] || ! PATH=$path command -v grub2-probe || exit 1
		mkdir -p /boot/grub2
		for tool in bin/grub2-{editenv,mkrelpath} sbin/grub2-{install,probe}; do
			cp /usr/bin/false /usr/new && mv /usr/new "/usr/$tool"
		done
		install /dev/stdin /usr/sbin/grub2-mkconfig <<<'#!/bin/sh
			/usr/sbin/grub2-probe --target=fs /'
		PATH=$path sh -ec 'grub2-mkconfig; grub2-editenv - set boot_success=1; grub2-mkrelpath /boot/vmlinuz'`),
	"pre-install.d/50-install": site.Hook(`transaction`),
	"install.d/50-upgrade":     site.Hook(`transaction && grub2-install /dev/sda`),
	"post-root.d/50-probe":     site.Hook(`sudo chroot "$TMP_MOUNT_PATH" /usr/sbin/grub2-probe --target=device /`),
	"finalise.d/50-probe":      site.Hook(`transaction && grub2-probe --target=fs_label / >/label`),
}

func TestGRUBsToolsHaveShimsInEveryPhase(t *testing.T) {
	t.Parallel()
	for _, sbin := range []string{"apart", "merged"} {
		s := site.New(t)
		s.Set("TINY_PROGRAMS", "false")
		s.Element("vendor", vendorsGRUB)
		s.Element("apart", site.Files{"README.md": ""})
		s.Element("merged", site.Files{"root.d/15-merge": site.Hook(`rmdir "$TARGET_ROOT/usr/sbin"; ln -s bin "$TARGET_ROOT/usr/sbin"`)})
		s.Build("-n", "-t", "tar", "--root-label", "planned", "tiny", "vendor", sbin)

		image := s.ReadTar("image.tar")
		equal(t, "the label", image["/label"].Content, "planned\n")
		site.Contains(t, image["/boot/grub2/grubenv"].Content, "\nboot_success=1\n")
		tools := 0
		for name, file := range image {
			if strings.Contains(name, "ingot-grub") || strings.Contains(name, "ingot-real") || name == "/etc/rpm" {
				t.Errorf("%s is left in the image", name)
			}
			if strings.Contains(name, "/grub2-") && file.Content == image["/usr/bin/false"].Content {
				tools++
			}
		}
		equal(t, "the number of the vendor's own tools", tools, 4)
	}
}
