package builder

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/ingot/ingot/builder/internal/cache"
	"github.com/ingot/ingot/formats/disk"
	"github.com/ingot/ingot/internal/host/hosttool"
	"github.com/ingot/ingot/internal/store/stepregistry"
	"github.com/ingot/ingot/internal/store/stepstore"
	"github.com/ingot/ingot/internal/text/textfile"
)

// cachePlan is how the step cache is to be used.
type cachePlan struct {
	off     bool
	limit   int64
	maxAge  time.Duration
	sharing cache.Sharing
}

func (p *plan) planCache() {
	p.caching = cachePlan{off: p.enabled("INGOT_NO_CACHE"), limit: stepstore.DefaultLimit}
	if p.env["INGOT_CACHE_SIZE"] != "" {
		p.caching.limit = p.amount("INGOT_CACHE_SIZE", "--cache-size", "GiB", gibibyte)
	}
	if text := p.env["INGOT_CACHE_MAX_AGE"]; text != "" {
		var err error
		if p.caching.maxAge, err = stepstore.ParseAge(text); err != nil {
			p.problem(fmt.Errorf("--cache-max-age (INGOT_CACHE_MAX_AGE): %w", err))
		}
	}
	p.planSharing()
}

func (p *plan) planSharing() {
	parse := func(option, text string) *stepregistry.Repository {
		repository, err := stepregistry.Parse(text)
		if err != nil {
			p.problem(fmt.Errorf("%s: %w", option, err))
		}
		return repository
	}
	sharing := &p.caching.sharing
	for _, text := range textfile.Items(p.env["INGOT_CACHE_FROM"]) {
		sharing.From = append(sharing.From, parse("--cache-from (INGOT_CACHE_FROM)", text))
	}
	if text := p.env["INGOT_CACHE_TO"]; text != "" {
		sharing.To = parse("--cache-to (INGOT_CACHE_TO)", text)
	}
	sharing.PushAll = p.enabled("INGOT_CACHE_PUSH_ALL")
	if p.caching.off && (sharing.To != nil || sharing.From != nil) {
		p.warnings = append(p.warnings, "with --no-cache, no step comes from a registry or goes to one")
	}
}

func (b *build) openCache() (err error) {
	if b.caching.off {
		return nil
	}
	name, _ := filepath.Abs(b.env["IMAGE_NAME"])
	b.cache, err = cache.Open(cache.Config{
		Store: stepstore.In(b.env["DIB_IMAGE_CACHE"]), Sandbox: b.sandbox, Set: b.set, Report: b.report,
		BuildDir: buildDir, Root: rootDir, HooksDir: hooksDir, Image: name,
		Limit: b.caching.limit, MaxAge: b.caching.maxAge, Offline: b.env["DIB_OFFLINE"] != "", Sharing: b.caching.sharing,
	})
	return err
}

// outputKey covers all that the disk images are made from.
func (b *build) outputKey(size int64, bios *disk.BIOSBoot) (string, error) {
	programs := []string{"/proc/self/exe"}
	for _, tool := range append(disk.Tools(b.layout), "qemu-img") {
		path, _ := hosttool.Find(tool)
		programs = append(programs, path)
	}
	var writers string
	for _, path := range programs {
		if info, err := os.Stat(path); err == nil {
			writers += fmt.Sprintln(info.Size(), info.ModTime().UnixNano())
		}
	}
	var boot disk.BIOSBoot
	if bios != nil {
		boot = *bios
	}
	return b.cache.OutputKey(writers, b.idSeed, b.layoutSettings(), size, boot,
		b.types, b.Options.Uncompressed, b.env["QEMU_IMG_OPTIONS"], b.env["SOURCE_DATE_EPOCH"])
}
