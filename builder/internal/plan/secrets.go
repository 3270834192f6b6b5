package plan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ingot/ingot/builder/internal/lend"
	"github.com/ingot/ingot/internal/text/secret"
	"github.com/ingot/ingot/internal/text/textfile"
)

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// planSecrets adds the flags' secrets to the variables', where other flags
// replace theirs: one that was dropped would be logged.
func (p *planner) planSecrets() {
	names := textfile.Items(append([]string{p.Call.Env[secret.Declared]}, p.request.Secrets...)...)
	if slices.ContainsFunc(names, func(name string) bool { return !variableName.MatchString(name) }) {
		p.problem(errors.New("--secret (INGOT_SECRETS): give only the names of variables, and their values in the environment"))
	} else if len(names) > 0 {
		p.Env[secret.Declared] = strings.Join(names, " ")
	}
	var err error
	files := append([]string{p.Call.Env[lend.SecretFilesVariable]}, p.request.SecretFiles...)
	if p.SecretFiles, err = lend.ReadSecrets(strings.Join(files, ",")); err != nil {
		p.problem(fmt.Errorf("--secret-file (%s): %w", lend.SecretFilesVariable, err))
	}
}
