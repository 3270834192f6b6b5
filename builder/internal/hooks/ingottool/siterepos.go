package ingottool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"github.com/ingot/ingot/builder/internal/environ"
	"github.com/ingot/ingot/builder/internal/lend"
	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/internal/elementfile/siterepo"
	"github.com/ingot/ingot/internal/elementfile/sourcerepo"
	"github.com/ingot/ingot/internal/text/secret"
	"github.com/ingot/ingot/internal/text/textfile"
)

// siteRepository is an entry, with the folder from which its paths start.
type siteRepository struct {
	siterepo.Repository
	dir string
}

// siteRepositories reads each element's list, and then DIB_SITE_REPOSITORIES.
func siteRepositories() (all []siteRepository, warnings []string, err error) {
	lists, err := buildFiles(siterepo.File)
	errs := []error{err}
	var paths []string
	for _, list := range lists {
		paths = append(paths, list.path())
	}
	if path := os.Getenv("DIB_SITE_REPOSITORIES"); path != "" {
		paths = append(paths, path)
	}
	if paths == nil {
		errs = append(errs, fmt.Errorf("no repository is listed; name a list in DIB_SITE_REPOSITORIES, or give an element the file %s", siterepo.File))
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		listed, more, parseErr := siterepo.Parse(path, data, os.Getenv)
		errs, warnings = append(errs, err, parseErr), append(warnings, more...)
		for _, r := range listed {
			if i := slices.IndexFunc(all, func(other siteRepository) bool { return other.Name == r.Name }); i >= 0 {
				errs = append(errs, fmt.Errorf("%s: %s has the name %s too; rename one", r.At, all[i].At, r.Name))
			}
			all = append(all, siteRepository{r, filepath.Dir(path)})
		}
	}
	return all, warnings, errors.Join(errs...)
}

// checkSiteRepositories finds a bad list before the base is made.
func checkSiteRepositories([]string) error {
	_, warnings, err := siteRepositories()
	for _, warning := range warnings {
		fmt.Println("Ingot warning:", warning)
	}
	return err
}

// eachSiteRepository visits the repositories that the image's package manager can use.
func eachSiteRepository(visit func(siteRepository) error) func([]string) error {
	return func([]string) error {
		all, _, err := siteRepositories()
		if err != nil {
			return err
		}
		usable := map[siterepo.Manager]bool{siterepo.Apt: imageHas("/usr/bin/apt-get"), siterepo.Dnf: imageHas("/etc/dnf") || imageHas("/etc/yum.repos.d")}
		for _, r := range all {
			if !usable[r.Type] {
				fmt.Printf("Passing over %s, since the image has no %s\n", r.Name, r.Type)
			} else if err := visit(r); err != nil {
				return fmt.Errorf("%s: %s: %w", r.At, r.Name, err)
			}
		}
		return nil
	}
}

func (r siteRepository) add() error {
	fmt.Printf("Adding %s at %s\n", r.Name, r.URL)
	paths := r.Paths()
	files := map[string]string{paths.Source: r.Source(), paths.Pin: r.Pin()}
	var err error
	if r.Key != "" {
		files[paths.Key], err = r.armoredKey()
	}
	if r.Username != "" {
		err = errors.Join(err, r.lendPassword())
	}
	for name, content := range files {
		if err == nil && content != "" {
			err = writeImageFile(name, strings.NewReader(content))
		}
	}
	return err
}

func (r siteRepository) locate(path string) string {
	if filepath.IsAbs(path) || strings.Contains(path, "://") {
		return path
	}
	return filepath.Join(r.dir, path)
}

// armoredKey returns the one form that both apt and rpm read.
func (r siteRepository) armoredKey() (string, error) {
	const kind = "PGP PUBLIC KEY BLOCK"
	cache := sourcerepo.Cache{Dir: os.Getenv("DIB_IMAGE_CACHE"), Offline: offline()}
	path, err := cache.Download(context.Background(), sourcerepo.Repository{Name: r.Name, Type: sourcerepo.File, Location: r.locate(r.Key)})
	if err != nil {
		return "", err
	}
	key, err := os.ReadFile(path)
	if text := textfile.Clean(key); err != nil || bytes.Contains(text, []byte("BEGIN "+kind)) {
		return string(text), err
	}
	const publicKeyTag = 6
	if first, err := packet.NewOpaqueReader(bytes.NewReader(key)).Next(); err != nil || first.Tag != publicKeyTag {
		return "", errors.New("its key is not an OpenPGP public key; make one with gpg --export")
	}
	var text strings.Builder
	encoder, err := armor.Encode(&text, kind, nil)
	if err == nil {
		_, err = encoder.Write(key)
		err = errors.Join(err, encoder.Close())
	}
	return text.String() + "\n", err
}

func (r siteRepository) password() (string, error) {
	if r.PasswordFile != "" {
		content, err := textfile.Read(r.locate(r.PasswordFile))
		return strings.TrimSpace(string(content)), err
	}
	// Neither message quotes the name, in whose place a user may have put the password.
	switch env := environ.Parse(os.Environ()); {
	case env[r.PasswordVariable] == "":
		return "", errors.New("the variable that password-variable names is not set")
	case !secret.IsVariable(r.PasswordVariable, env):
		return "", errors.New("the variable that password-variable names would be logged; end its name in _PASSWORD, or declare it with --secret")
	default:
		return strings.TrimSpace(env[r.PasswordVariable]), nil
	}
}

// lentPassword is where the password is during the build, as the image sees it.
func (r siteRepository) lentPassword() string { return lend.CredentialsDir + "/" + r.Name }

// lendPassword gives the image only a link, so that no cached step holds the password.
func (r siteRepository) lendPassword() error {
	password, err := r.password()
	if err != nil {
		return err
	}
	login, err := r.Login(password)
	if err != nil {
		return err
	}
	dir, err := makeImageDir(filepath.Dir(r.Paths().Password))
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(chroot.Dir+r.lentPassword(), []byte(login), 0o600),
		remove([]string{r.Paths().Password}),
		os.Symlink(r.lentPassword(), filepath.Join(dir, filepath.Base(r.Paths().Password))),
	)
}

// finish takes out of the image what was only for the build.
func (r siteRepository) finish() error {
	paths := r.Paths()
	unwanted := []string{paths.Password}
	if !r.Keep {
		unwanted = append(unwanted, paths.Source, paths.Key)
	}
	if !r.Keep && r.Type == siterepo.Apt {
		unwanted = append(append(unwanted, paths.Pin), r.downloadedLists()...)
	}
	if err := remove(unwanted); err != nil || !r.KeepPassword {
		return err
	}
	return copyIntoImage(chroot.Dir+r.lentPassword(), paths.Password, 0o600)
}

func (r siteRepository) downloadedLists() (names []string) {
	const lists = "/var/lib/apt/lists/"
	dir, _ := imagePath(lists)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), r.ListsPrefix()) {
			names = append(names, lists+entry.Name())
		}
	}
	return names
}
