package agent_test

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// twins are two folders with the same input: Debian's Python tools run in one
// and the agent in the other.
type twins struct {
	generator
	t             *testing.T
	python, ingot string
	env           []string
}

// forSeeds runs a test for the seeds in $INGOT_AGENT_SEEDS, such as "1-500", or
// else for the first few.
func forSeeds(t *testing.T, few uint64, test func(*twins)) {
	t.Parallel()
	first, last := uint64(1), few
	if span := os.Getenv("INGOT_AGENT_SEEDS"); span != "" {
		if _, err := fmt.Sscanf(span, "%d-%d", &first, &last); err != nil {
			t.Fatalf("INGOT_AGENT_SEEDS must be like 1-500: %v", err)
		}
	}
	for seed := first; seed <= last; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			test(&twins{generator: generator{rand.New(rand.NewPCG(seed, 0))}, t: t, python: t.TempDir(), ingot: t.TempDir()})
		})
	}
}

func (w *twins) write(name, content string, mode fs.FileMode) {
	writeFile(w.t, filepath.Join(w.python, name), content, mode)
	writeFile(w.t, filepath.Join(w.ingot, name), content, mode)
}

// compare runs both tools, and requires the same status, stdout and files.
func (w *twins) compare(tool string, args ...string) outcome {
	w.t.Helper()
	run := func(bin, dir string) (outcome, map[string]string) {
		cmd := exec.Command(filepath.Join(bin, tool), args...)
		cmd.Dir, cmd.Env = dir, append([]string{"PATH=" + dir + "/bin:/usr/bin:/bin", "LANG=C.UTF-8", "HOME=" + dir}, w.env...)
		result, files := execute(w.t, cmd), snapshot(w.t, dir)
		delete(files, "cache/ingot-agent.state")
		delete(files, "lock")
		return result, files
	}
	want, wantFiles := run("/usr/bin", w.python)
	got, gotFiles := run(binDir, w.ingot)
	if got.status != want.status || got.stdout != want.stdout {
		w.t.Fatalf("%s %q\nPython: %+v\nIngot:  %+v", tool, args, want, got)
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(wantFiles)), slices.Sorted(maps.Keys(gotFiles))) {
		if gotFiles[name] != wantFiles[name] {
			template := wantFiles[strings.Replace(name, "out/", "templates/", 1)]
			w.t.Fatalf("%s %q: %s differs\nPython:   %q\nIngot:    %q\ntemplate: %q", tool, args, name, wantFiles[name], gotFiles[name], template)
		}
	}
	return got
}

// metadata writes layers of metadata and returns one of the ways to name them.
func (w *twins) metadata() []string {
	for _, name := range []string{"low", "one", "two"} {
		w.write(name, w.object(3), 0o644)
	}
	w.write("scalar", w.pick(scalars...), 0o644)
	w.write("list", `["one", "scalar", "absent", "two"]`, 0o644)
	switch w.IntN(3) {
	case 0:
		return []string{"--fallback-metadata", "low", "-m", "low", "-m", "one", "scalar", "absent", "two"}
	case 1:
		w.env = []string{"OS_CONFIG_FILES=one::absent:two"}
		return []string{"--fallback", "absent", "low"}
	}
	return []string{"--os-config-files=list"}
}

func TestTemplatesMatchPython(t *testing.T) {
	forSeeds(t, 8, func(w *twins) {
		args := append(w.metadata(), "-t", "templates", "-oout")
		w.write("partial.mustache", "{{a}}\n\n {{#b}}\n{{.}};{{/b}}\n", 0o644)
		w.write("templates/run", "#!/bin/sh\ncat\n", 0o755)
		for i := range 60 {
			name := fmt.Sprintf("%s%d", w.pick("", "etc/", "etc/a b/é/", "."), i)
			w.write("templates/"+name, w.template(3, "{{", "}}"), 0o600)
			if w.IntN(4) == 0 {
				w.write("out/"+name, "before", 0o640)
			}
			if w.IntN(3) == 0 {
				w.write("templates/"+name+".oac", w.pick("", "# none\n", "mode: 0600", "mode: 0", "mode: 493\r\n", "allow_empty: no",
					"allow_empty: False\nmode: 0444", "allow_empty: true", "owner: root\ngroup: 0"), 0o644)
			}
		}
		equal(w.t, "status", w.compare("os-apply-config", args...).status, 0)
		if w.IntN(2) == 0 {
			w.compare("os-apply-config", append(args, w.pick("-s", "-vs"), w.name())...)
			return
		}
		w.write("one", w.object(3), 0o644)
		fault := strings.SplitN(w.pick("templates/z|{{#a}}{{/b}}", "templates/z|{{/a}}", "two|{", "templates/run|#!/bin/sh\nexit 3",
			"templates/run.oac|mode: '0600'", "templates/run.oac|mode: 0o600", "templates/run.oac|mode: 644", "templates/run.oac|colour: red",
			"templates/run.oac|owner: nobody-at-all", "templates/run.oac|allow_empty: 0", "templates/run.oac|- list"), "|", 2)
		w.write(fault[0], fault[1], map[bool]fs.FileMode{true: 0o755, false: 0o644}[fault[0] == "templates/run"])
		equal(w.t, "status with "+fault[1], w.compare("os-apply-config", args...).status, 1)
	})
}

func TestKeysMatchPython(t *testing.T) {
	forSeeds(t, 4, func(w *twins) {
		sources := w.metadata()
		w.write("two", fmt.Sprintf(`{"v": [%s, %s, %s]}`, w.value(0), w.value(0), w.value(2)), 0o644)
		for range 6 {
			key := w.pick(w.name("0", "-1", "9"), "v.0", "v.1", "v.-1", "v")
			args := []string{"--key", key, "--type", w.pick("raw", "raw", "raw", "default", "int", "netaddress", "netdevice", "username", "dsn", "swiftdevices", "bogus")}
			switch w.IntN(6) {
			case 0:
				args = []string{"--boolean-key", key}
			case 1:
				args = append(args, "--key-default", w.pick("", "-1", "a b"))
			case 2:
				args = strings.Fields(w.pick("--key "+key, "--key", "--bogus", "--key v stray", "--print-templates", "--print -t x", "--t x"))
			}
			w.compare("os-apply-config", append(sources, args...)...)
		}
	})
}

func TestRefreshMatchesPython(t *testing.T) {
	forSeeds(t, 4, func(w *twins) {
		w.env = []string{"OS_REFRESH_CONFIG_BASE_DIR=base", "KEPT=yes"}
		for range 18 {
			phase := w.pick("pre-configure", "configure", "configure", "post-configure", "migration", "error", "other")
			name := w.pick("", "1", "05", "5", "9", "10", "100") + w.pick("-a", "-B", "_c", "d", "-e.sh", "-f~")
			body := fmt.Sprintf("%secho %s/%s ${SHARED-} ${PRIVATE-} $KEPT\n%s", w.pick("#!/bin/sh\n", "#!/bin/sh\n", ""), phase, name, map[bool]string{true: "exit 3"}[w.IntN(15) == 0])
			w.write("base/"+phase+".d/"+name, body, map[bool]fs.FileMode{true: 0o644, false: 0o755}[w.IntN(6) == 0])
		}
		for range w.IntN(4) {
			name := w.pick("10-a.bash", "9-b", "c")
			w.write("base/environment.d/"+name, "export SHARED=\"${SHARED-}"+name+";\"\nPRIVATE=1\n", 0o644)
		}
		w.compare("os-refresh-config", "--lockfile", "lock")
		w.compare("os-refresh-config", w.pick("--print-base", "--print-phases", "--log-level=LOUD"))
	})
}

func TestCollectMatchesPython(t *testing.T) {
	// The Python tool takes NaN for a change at every poll if it is a whole file, or was parsed by simplejson.
	noNaN := strings.NewReplacer("NaN", "null").Replace
	forSeeds(t, 2, func(w *twins) {
		server := newStandIn(w.t)
		collectors := []string{"heat_local", "ec2", "cfn", "heat", "request", "local"}
		w.Shuffle(len(collectors), func(i, j int) { collectors[i], collectors[j] = collectors[j], collectors[i] })
		// Sources that share a document would share its deployments' names too.
		fed := w.pick("cfn", "heat", "request")
		collectors = slices.DeleteFunc(collectors, func(name string) bool { return name != fed && strings.Contains("cfn heat request", name) })
		w.write("bin/blkid", "#!/bin/sh\n", 0o755)
		w.write("conf", "[DEFAULT]\ncommand = 'echo \"$$OS_CONFIG_FILES\"; exit `cat status`'\ncachedir = cache\nbackup_cachedir: ${cachedir}-copy\n"+
			"collectors = "+strings.Join(collectors, "\ncollectors = ")+"\n"+server.section("ec2")+server.section(fed)+
			"[local]\npath = local\npath = absent\n[heat_local]\npath = boot\npath = boot2\n", 0o644)
		for step := range 3 {
			if step == 0 || w.IntN(2) == 0 {
				server.serve(noNaN(w.heatMetadata()))
				w.write("local/"+w.pick("a", "B.json", ".hidden"), noNaN(w.value(2)), 0o644)
				w.write(w.pick("boot", "boot2"), `{"k": `+w.value(2)+`, "`+w.pick(keys...)+`": 1}`, 0o644)
			}
			w.write("status", w.pick("0", "0", "7"), 0o644)
			w.compare("os-collect-config", "--config-file", "conf", w.pick("--one-time", "--one-time", "--one-time", "--force", "--print"))
		}
		if fed == "cfn" {
			equal(w.t, "distinct signed queries", len(server.counts), 1)
		}
	})
}
