//go:build slow

package dropin

import "regexp"

// side says which builds have a fact that differs.
type side int

const (
	both side = iota
	onlyUpstream
	onlyOurs
)

// difference is a regular expression for facts that may differ, and words by
// which docs/migrating.md tells users so.
type difference struct {
	side                side
	facts, documentedAs string
}

func (d difference) allows(fact string, theyHave, weHave bool) bool {
	return theyHave == (d.side != onlyOurs) && weHave == (d.side != onlyUpstream) &&
		regexp.MustCompile("^("+d.facts+")$").MatchString(fact)
}

const (
	path     = `(file|content) `
	variable = `variable \S+ `
)

var intended = []difference{
	{onlyOurs, path + `/\.dotfile`, "dot files"},
	{onlyOurs, path + `/opt/app/plugin\.so`, "`*.so`"},
	{onlyOurs, `file /(proc|sys)`, "empty `/proc` and `/sys`"},
	{onlyUpstream, `file /dev/.+|file /lost\+found`, "the host's `/dev` and `/lost+found`"},
	{onlyUpstream, path + `.*/__pycache__(/.*)?|` + path + `/usr/local/bin/package-installs-squash`, "`package-installs-squash`"},
	{onlyOurs, path + `/usr/local/bin/ingot-.*|` + path + `/usr/share/pkg-map/install-static`, "`ingot-*.bash`"},
	{onlyOurs, `.*/ingot-downloads-v1\.jsonl`, "`ingot-downloads-v1.jsonl`"},
	{both, `content /usr/local/bin/(cache-url|dib-init-system|package-.*|pkg-map|sysctl-.*)`, "are shell scripts"},
	{both, `content /usr/share/pkg-map/(cache-url|source-repositories)`, "written anew"},
	{both, variable + `DIB_ENV|content /etc/dib-manifests/dib_environment`, "`DIB_ENV`"},

	{both, variable + `(TMP_IMAGE_DIR|_LIB|ELEMENTS_PATH|IMAGE_ELEMENT_YAML|BASH_FUNC_get_image_element_array%%)`, "/ingot-sandbox"},
	{both, variable + `IMAGE_BLOCK_DEVICES?`, "`IMAGE_BLOCK_DEVICE`"},
	{both, variable + `(PATH|SHLVL)`, "first on `PATH`"},
	{both, `variable (root|extra-data|post-root|block-device|pre-finalise|cleanup) USER`, "`$USER` is the caller"},
	{onlyOurs, variable + `(INGOT_.*|DRACUT_NO_MKNOD|DIB_BOOT_LABEL|BASH_FUNC_die%%)`, "`DRACUT_NO_MKNOD`"},
	{onlyUpstream, variable + `(SUDO_.*|PS4|BASH_FUNC__ps4%%|LC_CTYPE|OUT_IMAGE_PATH|DIB_BLOCK_DEVICE_PARAMS_YAML)`, "`DIB_BLOCK_DEVICE_PARAMS_YAML`"},
}
