package lend

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/ingot/ingot/builder/internal/environ"
	"github.com/ingot/ingot/chroot"
)

const (
	// SecretFilesVariable lists NAME=PATH between commas. Hooks get only the names.
	SecretFilesVariable = "INGOT_SECRET_FILES"
	secretDirVariable   = "INGOT_SECRET_DIR"
	secretDir           = privateDir + "/secrets"

	maxSecretSize = 1 << 20
	// shortestSought is the length below which any image would seem to hold a secret.
	shortestSought = 12
)

// Secret is a file that hooks may read, and that nothing may keep.
type Secret struct {
	Name    string
	Content []byte
}

var secretName = regexp.MustCompile(`^[\w.][\w.-]*$`)

// ReadSecrets reads the files that the value of SecretFilesVariable lists. Each
// is read once, so it may be a pipe.
func ReadSecrets(list string) ([]Secret, error) {
	var secrets []Secret
	var errs []error
	for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '\n' }) {
		name, path, _ := strings.Cut(strings.TrimSpace(item), "=")
		switch {
		case path == "" || !secretName.MatchString(name) || strings.Trim(name, ".") == "":
			// The item is not quoted, since it may be the secret itself.
			errs = append(errs, errors.New("write NAME=PATH, with only letters, digits, dots, _ and - in the name"))
		case slices.ContainsFunc(secrets, func(s Secret) bool { return s.Name == name }):
			errs = append(errs, fmt.Errorf("two files are named %s", name))
		default:
			content, err := readSecret(path)
			if err != nil {
				errs = append(errs, fmt.Errorf("the file for %s cannot be read: %w", name, err))
			}
			secrets = append(secrets, Secret{name, content})
		}
	}
	return secrets, errors.Join(errs...)
}

// readSecret leaves the path out of its errors: a user may have given the secret in its place.
func readSecret(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxSecretSize+1))
	if len(content) > maxSecretSize {
		return nil, fmt.Errorf("it is larger than %d MiB", maxSecretSize>>20)
	}
	return content, errors.Unwrap(err)
}

func (s Secret) shownAt() string { return chroot.Dir + secretDir + "/" + s.Name }

func (l *Lender) offerSecrets() error {
	err := os.Mkdir(chroot.Dir+secretDir, 0o755)
	for _, secret := range l.Secrets {
		// ssh refuses a key that others can read.
		err = errors.Join(err, os.WriteFile(secret.shownAt(), secret.Content, 0o400))
	}
	return err
}

func (l *Lender) secretVariables(inImage bool) environ.Env {
	if len(l.Secrets) == 0 {
		return nil
	}
	var names []string
	for _, secret := range l.Secrets {
		names = append(names, secret.Name)
	}
	slices.Sort(names)
	dir := secretDir
	if !inImage {
		dir = chroot.Dir + dir
	}
	return environ.Env{SecretFilesVariable: strings.Join(names, ","), secretDirVariable: dir}
}

func (l *Lender) noteRead(secret Secret) {
	sought := Secret{secret.Name, bytes.TrimSpace(secret.Content)}
	if len(sought.Content) >= shortestSought && !slices.ContainsFunc(l.secretsRead, func(s Secret) bool { return s.Name == secret.Name }) {
		l.secretsRead = append(l.secretsRead, sought)
	}
}

func (l *Lender) secretIn(content []byte) (Secret, bool) {
	for _, secret := range l.secretsRead {
		if bytes.Contains(content, secret.Content) {
			return secret, true
		}
	}
	return Secret{}, false
}

// CheckImage refuses a finished image in which a hook has left a secret file's content.
func (l *Lender) CheckImage() error {
	if len(l.secretsRead) == 0 {
		return nil
	}
	return eachChangedFile(l.image, 0, func(file changedFile) error {
		if secret, found := l.secretIn(file.content); found {
			return fmt.Errorf("the image's %s holds the secret file %s; have the hook read it where it is, in $%s, or remove the copy",
				file.name, secret.Name, secretDirVariable)
		}
		return nil
	})
}
