package ingottool

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// saveManifests is "save-manifests IMAGE_DIR SAVE_DIR". It records how the
// build was called, copies the manifests folder out of the image, and leaves
// the files in the image to root alone.
func saveManifests(args []string) error {
	if len(args) != 2 {
		return errors.New("usage: ingot-tool save-manifests IMAGE_DIR SAVE_DIR")
	}
	for name, variable := range map[string]string{"dib_environment": "DIB_ENV", "dib_arguments": "DIB_ARGS"} {
		if err := writeImageFile(path.Join(args[0], name), strings.NewReader(os.Getenv(variable)+"\n")); err != nil {
			return err
		}
	}
	source, err := imagePath(args[0])
	if err != nil {
		return err
	}
	saveDir := filepath.Join(args[1], path.Base(args[0]))
	err = fs.WalkDir(os.DirFS(source), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(saveDir, name), 0o777)
		case entry.Type().IsRegular():
			return saveManifest(filepath.Join(source, name), filepath.Join(saveDir, name))
		}
		fmt.Printf("Not saving %s, which is not a plain file\n", path.Join(args[0], name))
		return nil
	})
	if err != nil || os.Getenv("SOURCE_DATE_EPOCH") == "" {
		return err
	}
	return dropOutputName(source, filepath.Base(os.Getenv("IMAGE_NAME")))
}

// dropOutputName renames the image's manifests as if the output had the default
// name. The saved copies keep theirs, by which wrappers find them.
func dropOutputName(dir, outputName string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if kind, named := strings.CutSuffix(entry.Name(), "-"+outputName); named && strings.HasPrefix(kind, "dib-manifest-") {
			err = errors.Join(err, os.Rename(filepath.Join(dir, entry.Name()), filepath.Join(dir, kind+"-image")))
		}
	}
	return err
}

func saveManifest(source, target string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	if err := os.WriteFile(target, data, info.Mode().Perm()|0o600); err != nil {
		return err
	}
	// Host-side hooks run as the image's root.
	if err := os.Chown(source, os.Getuid(), os.Getgid()); err != nil {
		return err
	}
	return os.Chmod(source, 0o600)
}
