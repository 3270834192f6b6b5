package inspect_test

import (
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/ingot/ingot/inspect"
)

func Example() {
	path, remove := sampleImage()
	defer remove()

	image, err := inspect.Open(path)
	if err != nil {
		log.Fatal(err)
	}
	defer image.Close()

	release, err := fs.ReadFile(image, "etc/os-release")
	if err != nil {
		log.Fatal(err)
	}
	kernels, err := fs.Glob(image, "boot/vmlinuz-*")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s%s\n", release, kernels)
	// Output:
	// ID=debian
	// [boot/vmlinuz-6.1.0]
}

// sampleImage makes a small qcow2 image, in place of one that was downloaded.
func sampleImage() (path string, remove func()) {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	script := exec.Command("sh", "-ec", `mkdir -p root/boot root/etc root/usr/lib; touch root/boot/vmlinuz-6.1.0
		echo ID=debian >root/usr/lib/os-release; ln -s /usr/lib/os-release root/etc
		PATH=$PATH:/usr/sbin mke2fs -q -t ext4 -d root raw 8M; qemu-img convert -c -O qcow2 raw image.qcow2`)
	script.Dir = dir
	if output, err := script.CombinedOutput(); err != nil {
		log.Fatalf("%v: %s", err, output)
	}
	return filepath.Join(dir, "image.qcow2"), func() { os.RemoveAll(dir) }
}
