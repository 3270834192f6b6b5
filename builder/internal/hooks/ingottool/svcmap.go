package ingottool

import (
	"bytes"
	"os"

	"gopkg.in/yaml.v3"

	"github.com/ingot/ingot/internal/elementfile/svcmap"
)

// mergedServices is where other hooks can edit the map before it is installed.
const mergedServices = "/tmp/svc-map-services"

// mergeSvcMaps writes every service's name on this distribution.
func mergeSvcMaps([]string) error {
	files, err := buildFiles(svcmap.File)
	if err != nil {
		return err
	}
	services := svcmap.Map{}
	for _, file := range files {
		if _, err := services.Add(file.path(), file.data); err != nil {
			return err
		}
	}
	text, err := yaml.Marshal(services.For(os.Getenv("DISTRO_NAME")))
	if err != nil {
		return err
	}
	return writeImageFile(mergedServices, bytes.NewReader(text))
}

// installSvcMap puts the merged map where the svc-map command looks for it.
func installSvcMap([]string) error {
	source, err := imagePath(mergedServices)
	if err != nil {
		return err
	}
	return copyIntoImage(source, "/usr/share/svc-map/services", 0o644)
}
