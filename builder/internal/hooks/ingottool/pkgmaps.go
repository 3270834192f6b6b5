package ingottool

import "github.com/ingot/ingot/internal/elementfile/pkgmap"

const pkgMapDir = "/usr/share/pkg-map"

// copyPkgMaps puts each element's map where the pkg-map command looks for it.
func copyPkgMaps([]string) error {
	return copyBuildFiles(pkgmap.File, pkgMapDir, func(file elementFile) string { return file.element.Name })
}
