package ingottool

import (
	"bytes"
	"path"

	"github.com/ingot/ingot/internal/elementfile/pkgmap"
	"github.com/ingot/ingot/internal/text/textfile"
)

const pkgMapDir = "/usr/share/pkg-map"

// copyPkgMaps puts each element's map where the pkg-map command looks for it.
func copyPkgMaps([]string) error {
	files, err := buildFiles(pkgmap.File)
	if err != nil {
		return err
	}
	if _, err := makeImageDir(pkgMapDir); err != nil {
		return err
	}
	for _, file := range files {
		if err := writeImageFile(path.Join(pkgMapDir, file.element.Name), bytes.NewReader(textfile.Clean(file.data))); err != nil {
			return err
		}
	}
	return nil
}
