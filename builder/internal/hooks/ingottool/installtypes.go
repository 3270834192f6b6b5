package ingottool

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ingot/ingot/builder/internal/installtype"
)

// enableInstallTypes links what is in each chosen install.d/NAME-TYPE-install
// into install.d.
func enableInstallTypes([]string) error {
	hooks, err := required("TMP_HOOKS_PATH")
	if err != nil {
		return err
	}
	installDir := filepath.Join(hooks, "install.d")
	entries, err := os.ReadDir(installDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		info, err := os.Stat(filepath.Join(installDir, entry.Name()))
		if err == nil && info.IsDir() && installtype.Chosen(entry.Name(), os.Getenv) {
			if err := linkChildren(installDir, entry.Name()); err != nil {
				return err
			}
		}
	}
	return nil
}

func linkChildren(parent, folder string) error {
	children, err := os.ReadDir(filepath.Join(parent, folder))
	if err != nil {
		return err
	}
	for _, child := range children {
		if strings.HasPrefix(child.Name(), ".") {
			continue
		}
		link := filepath.Join(parent, child.Name())
		if err := os.Remove(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := os.Symlink(filepath.Join(folder, child.Name()), link); err != nil {
			return err
		}
	}
	return nil
}
