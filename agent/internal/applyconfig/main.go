// Package applyconfig is os-apply-config. It renders a tree of templates with
// the node's metadata, or prints one key of that metadata.
//
// Every template is rendered before any file is written, so one bad template
// changes nothing.
package applyconfig

import (
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/ingot/ingot/agent/internal/cmdline"
	"github.com/ingot/ingot/agent/internal/logging"
	"github.com/ingot/ingot/agent/internal/metadata"
	"github.com/ingot/ingot/internal/template/pyjson"
)

const rootLogFile = "/var/log/os-apply-config.log"

type options struct {
	sources                        metadata.Sources
	templates, output, subhash     string
	validate, diff, printTemplates bool
	key, keyType, booleanKey       string
	keyDefault                     *string
}

func (o *options) command() cmdline.Command {
	return cmdline.Command{
		Name:    "os-apply-config",
		Summary: "Render templates with the node's metadata, or print one key of it.",
		Flags: []cmdline.Flag{
			cmdline.String("-t --templates", "DIR", &o.templates, "root of the templates (default "+o.templates+")"),
			cmdline.String("-o --output", "DIR", &o.output, "root of the rendered files (default /)"),
			cmdline.List("-m --metadata", "FILE", &o.sources.Files, "metadata files, in place of $OS_CONFIG_FILES"),
			cmdline.List("--fallback-metadata", "FILE", &o.sources.Fallback, "files that lie below all others"),
			cmdline.String("--os-config-files", "FILE", &o.sources.ListFile, "JSON list of the metadata files"),
			cmdline.String("-s --subhash", "KEY", &o.subhash, "render with only this part of the metadata"),
			cmdline.Switch("-v --validate", &o.validate, "render, but write nothing"),
			cmdline.Switch("--diff", &o.diff, "show what would change, and write nothing"),
			cmdline.Switch("--print-templates", &o.printTemplates, "print the root of the templates"),
			cmdline.String("--key", "KEY", &o.key, "print this key, such as db.hosts.0"),
			cmdline.String("--type", "TYPE", &o.keyType, "what --key must be: "+typeNames()),
			{Names: "--key-default", Value: "TEXT", Help: "print this if the key is missing", One: func(text string) error {
				o.keyDefault = &text
				return nil
			}},
			cmdline.String("--boolean-key", "KEY", &o.booleanKey, "exit 0 if this key is true, 1 if false, else 255"),
		},
	}
}

// Main runs the tool and returns its exit status.
func Main(args []string) int {
	o := options{sources: metadata.Default(), templates: defaultTemplates(), output: "/", keyType: "default"}
	if _, status, done := o.command().Parse(args); done {
		return status
	}
	if o.printTemplates {
		fmt.Println(o.templates)
		return 0
	}
	logFile := ""
	if os.Geteuid() == 0 {
		logFile = rootLogFile
	}
	logging.Setup("os-apply-config", slog.LevelInfo, logFile)

	document, err := o.sources.Load()
	switch {
	case err != nil:
	case o.key != "":
		err = o.printKey(document)
	case o.booleanKey != "":
		return booleanStatus(document, o.booleanKey)
	default:
		err = o.apply(document)
	}
	return logging.ExitStatus(err)
}

func defaultTemplates() string {
	if dir, set := os.LookupEnv("OS_CONFIG_APPLIER_TEMPLATES"); set {
		return dir
	}
	const current = "/usr/libexec/os-apply-config/templates"
	for _, dir := range []string{current, "/opt/stack/os-apply-config/templates", "/opt/stack/os-config-applier/templates"} {
		if isDir(dir) {
			return dir
		}
	}
	return current
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (o *options) apply(document pyjson.Value) error {
	if o.subhash != "" {
		if document = document.Get(strings.Split(o.subhash, ".")...); document.Kind() != pyjson.Object {
			return fmt.Errorf("--subhash %s is not an object in the metadata", o.subhash)
		}
	}
	files, err := renderTree(o.templates, o.output, document)
	if err != nil || o.validate && !o.diff {
		return err
	}
	for _, file := range files {
		if isDir(file.path) {
			return fmt.Errorf("%s is a folder, but its template is a file; nothing was written", file.path)
		}
	}
	for _, file := range files {
		if o.diff {
			err = file.printDiff(os.Stdout)
		} else {
			err = file.write()
		}
		if err != nil {
			return err
		}
	}
	return nil
}
