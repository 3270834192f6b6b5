package plan

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/ingot/ingot/internal/elementfile/cachenote"
	"github.com/ingot/ingot/internal/store/stepregistry"
	"github.com/ingot/ingot/internal/store/stepstore"
	"github.com/ingot/ingot/internal/text/textfile"
)

// Cache is how the image cache, and the steps in it, are to be used.
type Cache struct {
	// Dir is absolute, since hooks change directory.
	Dir string
	// LockDir is where hooks keep their lock files.
	LockDir string
	// Off has every hook run, and no step kept.
	Off bool
	// Limit is the size to which the build prunes the steps.
	Limit int64
	// MaxAge is how long downloads and package indexes are taken on trust.
	MaxAge time.Duration
	// DownloadAge is the same for downloads that cannot be checked.
	DownloadAge time.Duration
	// Ignore has patterns for variables that count only where they are named.
	Ignore []string
	// Lineage has the names under which earlier builds of this image are known, best first.
	Lineage []string
	// Offline trusts both at any age.
	Offline bool
	// From and To are repositories of a registry, known to be well formed.
	From []string
	To   string
	// PushAll includes the steps that may hold a secret.
	PushAll bool
}

func (p *planner) planCache() {
	r, c := p.request, &p.Cache
	usual := stepstore.DefaultImageCache(p.Call.Env["HOME"])
	c.Dir, _ = filepath.Abs(p.setting(r.ImageCache, "DIB_IMAGE_CACHE", usual))
	c.LockDir = p.setting("", "DIB_LOCKFILES", filepath.Join(filepath.Dir(usual), "dib", "lockfiles"))
	c.Off = p.enabled(r.NoCache, "INGOT_NO_CACHE")
	offline := p.setting(switchText(r.Offline), "DIB_OFFLINE", "")
	c.Offline, p.Env["DIB_OFFLINE"], p.Env["DIB_IMAGE_CACHE"] = offline != "", offline, c.Dir

	var given bool
	if c.Limit, given = p.amount(r.CacheSize, number{flag: "--cache-size", variable: "INGOT_CACHE_SIZE", unit: "GiB", unitSize: gibibyte}); !given {
		c.Limit = stepstore.DefaultLimit
	}
	c.MaxAge = p.age(r.CacheMaxAge, "--cache-max-age", "INGOT_CACHE_MAX_AGE")
	c.DownloadAge = p.age(r.CacheDownloadAge, "--cache-download-age", "INGOT_CACHE_DOWNLOAD_AGE")
	c.Ignore = textfile.Items(p.setting(strings.Join(r.CacheIgnore, ","), "INGOT_CACHE_IGNORE", ""))
	if err := cachenote.CheckPatterns(c.Ignore); err != nil {
		p.problem(fmt.Errorf("--cache-ignore (INGOT_CACHE_IGNORE): %w", err))
	}
	// Names get dates and elements come and go, but seldom both at once.
	name, _ := filepath.Abs(p.Name)
	content := fmt.Sprint(p.Arch, p.Requested, p.Call.Env["DIB_RELEASE"])
	c.Lineage = []string{name + content, content, digits.ReplaceAllString(name, "0")}
	p.planSharing()
}

var digits = regexp.MustCompile(`\d+`)

// age reads a setting that is a length of time. Unset, it is 0.
func (p *planner) age(flagValue, flag, variable string) time.Duration {
	age, err := stepstore.ParseAge(cmp.Or(p.setting(flagValue, variable, ""), "0"))
	if err != nil {
		p.problem(fmt.Errorf("%s (%s): %w", flag, variable, err))
	}
	return age
}

func (p *planner) planSharing() {
	r, c := p.request, &p.Cache
	check := func(option, repository string) {
		if _, err := stepregistry.Parse(repository); err != nil {
			p.problem(fmt.Errorf("%s: %w", option, err))
		}
	}
	c.From = textfile.Items(p.setting(strings.Join(r.CacheFrom, ","), "INGOT_CACHE_FROM", ""))
	for _, repository := range c.From {
		check("--cache-from (INGOT_CACHE_FROM)", repository)
	}
	if c.To = p.setting(r.CacheTo, "INGOT_CACHE_TO", ""); c.To != "" {
		check("--cache-to (INGOT_CACHE_TO)", c.To)
	}
	c.PushAll = p.enabled(r.CachePushAll, "INGOT_CACHE_PUSH_ALL")
	if c.Off && (c.To != "" || len(c.From) > 0) {
		p.warn("with --no-cache, no step comes from a registry or goes to one")
	}
}
