package ingotcli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v2"
	"mvdan.cc/sh/v3/shell"

	"github.com/ingot/ingot/cloud"
	"github.com/ingot/ingot/internal/text/textfile"
)

const defaultRoles = "Controller Compute BlockStorage ObjectStorage CephStorage"

func enrollCommand() *cli.Command {
	return &cli.Command{
		Name:  "enroll",
		Usage: "connect servers that are already installed to a Heat stack",
		Description: "Waits for each server's metadata, checks that its host can fetch it, installs the agent's\n" +
			"configuration over SSH and starts the agent. Without --hosts, the hosts of each role\n" +
			"come from the variable ROLE_hosts or ROLE_HOSTS, as in Controller_hosts or CONTROLLER_HOSTS.",
		Action: enroll,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "stack", EnvVars: []string{"STACK_NAME"}, Value: "overcloud", Usage: "the stack's `NAME` or id"},
			&cli.StringSliceFlag{Name: "hosts", Usage: "`ROLE=HOST,...`: a role's hosts, in the order of its servers"},
			&cli.StringFlag{Name: "roles", EnvVars: []string{"OVERCLOUD_ROLES"}, Value: defaultRoles, Usage: "the `ROLES` whose variables are read"},
			&cli.StringFlag{Name: "ssh-key", EnvVars: []string{"SUBNODES_SSH_KEY"}, TakesFile: true, Usage: "log in with the private key in `FILE`"},
			&cli.StringFlag{Name: "ssh-options", EnvVars: []string{"SSH_OPTIONS"}, Usage: "more `ARGUMENTS` for ssh"},
			&cli.StringFlag{Name: "known-hosts", TakesFile: true, Usage: "check host keys against `FILE`"},
			&cli.BoolFlag{Name: "accept-new-host-keys", Usage: "trust and record the keys of unknown hosts"},
			&cli.IntFlag{Name: "attempts", EnvVars: []string{"ATTEMPTS"}, Value: 10, Usage: "try each SSH connection `N` times"},
			&cli.DurationFlag{Name: "timeout", Value: time.Hour, Usage: "give up after `DURATION`"},
			&cli.BoolFlag{Name: "no-start", Usage: "do not enable and start the service"},
			&cli.BoolFlag{Name: "json", Usage: "print the report as JSON"},
			cloudFlag(),
		},
	}
}

func enroll(c *cli.Context) error {
	options, err := enrollOptions(c)
	if err != nil {
		return usageError(c, err)
	}
	results, err := cloud.Enroll(c.Context, c.String("os-cloud"), options)
	if err != nil {
		return err
	}
	if err := printEnrollments(c.App.Writer, results, c.Bool("json")); err != nil {
		return err
	}
	total := len(results)
	if failed := slices.DeleteFunc(results, func(r cloud.Enrollment) bool { return r.Err == nil }); len(failed) > 0 {
		return fmt.Errorf("%d of %d hosts failed", len(failed), total)
	}
	return nil
}

func enrollOptions(c *cli.Context) (cloud.EnrollOptions, error) {
	options := cloud.EnrollOptions{
		Stack:   cmp.Or(strings.TrimSpace(c.String("stack")), "overcloud"),
		Timeout: c.Duration("timeout"),
		NoStart: c.Bool("no-start"),
		SSH: cloud.SSH{Key: strings.TrimSpace(c.String("ssh-key")), KnownHosts: c.String("known-hosts"),
			AcceptNewHostKeys: c.Bool("accept-new-host-keys"), Attempts: c.Int("attempts")},
		Progress: func(line string) { fmt.Fprintln(c.App.ErrWriter, line) },
	}
	if c.Args().Present() {
		return options, fmt.Errorf("unexpected argument %q; list hosts as --hosts ROLE=HOST,HOST", c.Args().First())
	}
	var err error
	if options.SSH.Arguments, err = shell.Fields(strings.TrimSpace(c.String("ssh-options")), nil); err != nil {
		return options, fmt.Errorf("--ssh-options: %w", err)
	}
	if options.Roles, err = enrollRoles(c.StringSlice("hosts"), c.String("roles")); err != nil {
		return options, err
	}
	return options, options.Check()
}

func enrollRoles(hostFlags []string, roleNames string) ([]cloud.Role, error) {
	if len(hostFlags) == 0 {
		for _, name := range textfile.Items(cmp.Or(roleNames, defaultRoles)) {
			hostFlags = append(hostFlags, name+"="+cmp.Or(os.Getenv(name+"_hosts"), os.Getenv(strings.ToUpper(name)+"_HOSTS")))
		}
	}
	var roles []cloud.Role
	for _, value := range hostFlags {
		name, hosts, ok := strings.Cut(value, "=")
		if !ok || name == "" {
			return nil, fmt.Errorf("--hosts %q must have the form ROLE=HOST,HOST", value)
		}
		if i := slices.IndexFunc(roles, func(role cloud.Role) bool { return role.Name == name }); i >= 0 {
			roles[i].Hosts = append(roles[i].Hosts, textfile.Items(hosts)...)
		} else {
			roles = append(roles, cloud.Role{Name: name, Hosts: textfile.Items(hosts)})
		}
	}
	return roles, nil
}

type enrollmentRow struct {
	Role   string `json:"role"`
	Index  int    `json:"index"`
	Host   string `json:"host"`
	Status string `json:"status"`
	Detail string `json:"detail"`
}

func rowOf(result cloud.Enrollment) enrollmentRow {
	row := enrollmentRow{Role: result.Role, Index: result.Index, Host: result.Host, Status: "unchanged", Detail: "reaches Heat"}
	if result.Changed {
		row.Status = "enrolled"
	}
	if result.Err != nil {
		row.Status, row.Detail = "failed", result.Err.Error()
	} else if !result.Checked {
		row.Detail = "its way to Zaqar was not checked"
	}
	return row
}

func printEnrollments(out io.Writer, results []cloud.Enrollment, asJSON bool) error {
	var rows []enrollmentRow
	for _, result := range results {
		rows = append(rows, rowOf(result))
	}
	if asJSON {
		return json.NewEncoder(out).Encode(rows)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SERVER\tHOST\tSTATUS\tDETAIL")
	for _, row := range rows {
		fmt.Fprintf(table, "%s %d\t%s\t%s\t%s\n", row.Role, row.Index, row.Host, row.Status, row.Detail)
	}
	return table.Flush()
}
