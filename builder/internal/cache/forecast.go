package cache

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/ingot/ingot/builder/internal/environ"
	"github.com/ingot/ingot/builder/internal/plan"
	"github.com/ingot/ingot/builder/internal/plan/describe"
	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/store/stepstore"
	"github.com/ingot/ingot/internal/version"
)

// wholeBuild is the history's entry for what no one step reads.
const wholeBuild = ""

// requestInputs lists the variables of a plan, and the files of its elements that
// reach the image by way of built-in hooks on the host.
func requestInputs(env environ.Env, set *elements.Set) []stepstore.Input {
	inputs := []stepstore.Input{{Kind: kindIngot, Digest: digest(version.String())}}
	for _, name := range env.Names() {
		inputs = append(inputs, stepstore.Input{Kind: kindVariable, Name: name, Digest: digest(env[name])})
	}
	for _, element := range set.Elements {
		files, _ := fs.ReadDir(element.FS, ".")
		for _, file := range files {
			if elementLists().MatchString(file.Name()) {
				content, _ := fs.ReadFile(element.FS, file.Name())
				inputs = append(inputs, stepstore.Input{Kind: kindFile, Name: path.Join(element.Name, file.Name()), Digest: digest(string(content))})
			}
		}
	}
	return inputs
}

var elementLists = anyOf(`package-installs\..*|pkg-map|svc-map|source-repository-.*`)

// forecaster compares a plan with the history of the image's last build.
type forecaster struct {
	*Cache
	preview *plan.Preview
	// changed is what differs in the request as a whole.
	changed []buildrecord.Cause
	// env is what hooks will get, as far as that is known.
	env environ.Env
	// unsettled are causes for which the image may differ from here on.
	unsettled []buildrecord.Cause
}

// Forecast says which steps a build would run, as far as that can be known
// without running a hook or asking a server.
func Forecast(preview *plan.Preview) (describe.Forecast, error) {
	hooksDir, err := os.MkdirTemp("", "ingot-plan")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(hooksDir)
	p := preview.Plan
	if err := p.Set.Merge(hooksDir); err != nil {
		return nil, err
	}
	f := &forecaster{Cache: &Cache{Cache: p.Cache, hooks: newHooksTree(hooksDir, p.Set)}, preview: preview, env: environ.Env{}}
	_, f.history = stepstore.In(p.Cache.Dir).FindHistory(p.Cache.Lineage...)
	if err := f.hooks.refresh(); err != nil {
		return nil, err
	}
	if before := f.history[wholeBuild]; before != nil {
		f.changed = differences(before, requestInputs(p.Env, p.Set))
	}
	for _, name := range slices.Concat(p.Env.Names(), slices.Collect(maps.Keys(f.hooks.configuredVariables()))) {
		if value, known := preview.Lookup(name); known {
			f.env[name] = value
		}
	}
	return f.allSteps()
}

func (f *forecaster) allSteps() (forecast describe.Forecast, err error) {
	for _, phase := range f.preview.Outline.Phases {
		var steps []Step
		for _, hook := range phase.Hooks {
			steps = append(steps, Step{Name: hook.Path, InImage: phase.InChroot, Env: f.env.List()})
		}
		if packages := f.preview.Plan.Packages; phase.Name == "install" && len(packages) > 0 {
			steps = append(steps, Step{Name: "install-packages", Command: append([]string{"install-packages"}, packages...), InImage: true, Env: f.env.List()})
		}
		for _, step := range steps {
			s, err := f.examine(step)
			if err != nil {
				return nil, err
			}
			forecast = append(forecast, f.oneStep(s))
		}
	}
	return forecast, nil
}

func (f *forecaster) oneStep(s *subject) describe.Outlook {
	outlook := describe.Outlook{Step: s.Name, InImage: s.InImage, Fate: describe.Runs}
	if obstacle := s.declaredObstacle(); f.Off {
		outlook.Causes = []buildrecord.Cause{{Kind: buildrecord.CacheOff}}
	} else if obstacle != nil {
		outlook.Causes = []buildrecord.Cause{*obstacle}
		f.unsettled = append(f.unsettled, f.changesForHostHook(s)...)
	} else if outlook.Causes = f.ownChanges(s); len(outlook.Causes) > 0 {
		f.unsettled = append(f.unsettled, buildrecord.Cause{Kind: buildrecord.EarlierStep, Name: s.Name})
	} else if len(f.unsettled) > 0 {
		outlook.Fate, outlook.Causes = describe.MayRun, f.unsettled[:1]
	} else {
		outlook.Fate = describe.Cached
	}
	return outlook
}

// changesForHostHook returns what may make a hook that always runs leave another image.
func (f *forecaster) changesForHostHook(s *subject) []buildrecord.Cause {
	if s.notes.Never || !s.builtIn && s.lastTime(kindHook).Digest != s.hookDigest() {
		return []buildrecord.Cause{{Kind: buildrecord.EarlierStep, Name: s.Name}}
	}
	return slices.DeleteFunc(slices.Clone(f.changed), func(cause buildrecord.Cause) bool {
		if cause.Kind == buildrecord.FileChanged {
			return path.Dir(s.Name) != "extra-data.d"
		}
		return cause.Kind != buildrecord.VariableChanged || s.cannotMatter(cause.Name) || !s.code.names(cause.Name)
	})
}

// ownChanges returns the causes for which a step is sure to run.
func (f *forecaster) ownChanges(s *subject) (causes []buildrecord.Cause) {
	before := f.history[s.Name]
	obstacle := s.lastTime(kindObstacle)
	trusted := obstacle.Digest == string(buildrecord.Downloaded) && (f.Offline || max(f.MaxAge, f.DownloadAge) > 0)
	switch upgrade := (buildrecord.Cause{Kind: buildrecord.IngotChanged}); {
	case len(before) == 0:
		return []buildrecord.Cause{{Kind: buildrecord.FirstRun}}
	case slices.Contains(f.changed, upgrade):
		return []buildrecord.Cause{upgrade}
	case obstacle.Digest != "" && !trusted:
		causes = append(causes, buildrecord.Cause{Kind: buildrecord.CauseKind(obstacle.Digest), Name: obstacle.Name})
	}
	if s.lastTime(kindHook).Digest != s.hookDigest() {
		causes = append(causes, buildrecord.Cause{Kind: buildrecord.HookChanged})
	}
	counted := environ.Env{}
	for _, input := range before {
		switch {
		case input.Kind == kindVariable:
			counted[input.Name] = input.Digest
		case input.Kind == kindOpened && input.Digest != s.openedDigest(input.Name):
			causes = append(causes, buildrecord.Cause{Kind: buildrecord.FileChanged, Name: input.Name})
		}
	}
	return append(causes, f.changedVariables(s, counted)...)
}

// changedVariables looks at those that the caller or a third party's
// environment.d decides, given the digests that the step's key had.
func (f *forecaster) changedVariables(s *subject, counted environ.Env) (causes []buildrecord.Cause) {
	candidates := names{}
	maps.Copy(candidates, s.configured)
	maps.DeleteFunc(candidates, func(name string, _ bool) bool { return !s.isSet(name) || topicOf(name) == session })
	for _, cause := range f.changed {
		// The image has its own.
		if cause.Kind == buildrecord.VariableChanged && (!s.InImage || !strings.Contains(" HOME USER LOGNAME PATH PWD SHELL TZ ", " "+cause.Name+" ")) {
			candidates[cause.Name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(candidates)) {
		was, wasCounted := counted[name]
		if s.isSet(name) && (wasCounted || s.counts(name)) && was != digest(s.env[name]) || wasCounted && !s.isSet(name) {
			causes = append(causes, buildrecord.Cause{Kind: buildrecord.VariableChanged, Name: name})
		}
	}
	return causes
}

// openedDigest stands for an element's file, or for the names in one of its folders.
func (s *subject) openedDigest(name string) string {
	if content := s.hooks.contentDigest(name); content != "" {
		return content
	}
	return digest(s.hooks.listed(func(f *hooksFile) bool {
		if f.parent() != name || f.isHook() {
			return false
		}
		_, fromElement := s.hooks.set.Owner(f.path)
		return fromElement
	}, false))
}
