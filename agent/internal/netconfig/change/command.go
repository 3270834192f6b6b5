package change

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/ingot/ingot/agent/internal/process"
	"github.com/ingot/ingot/internal/host/capture"
)

// commandTimeout leaves room for a DHCP client's own time-out.
const commandTimeout = 3 * time.Minute

func execute(ctx context.Context, argv []string, connect func(*exec.Cmd)) error {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	cmd := exec.Command(argv[0], argv[1:]...)
	connect(cmd)
	status, err := process.Run(ctx, cmd, time.Second)
	if err == nil && status != 0 {
		err = cmp.Or(context.Cause(ctx), fmt.Errorf("exit status %d", status))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", strings.Join(argv, " "), err)
	}
	return nil
}

// Run runs a program with its output on standard error. A pipe would not do:
// ifup leaves a DHCP client that holds it open.
func Run(ctx context.Context, argv ...string) error {
	slog.Info("running " + strings.Join(argv, " "))
	return execute(ctx, argv, func(cmd *exec.Cmd) { cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr })
}

func output(ctx context.Context, input []byte, argv ...string) ([]byte, error) {
	// "ip route restore" seeks in its input.
	stdin, err := capture.NewFile()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	if _, err := stdin.WriteAt(input, 0); err != nil {
		return nil, err
	}
	var stdout, stderr bytes.Buffer
	if err := execute(ctx, argv, func(cmd *exec.Cmd) { cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin.File, &stdout, &stderr }); err != nil {
		return nil, fmt.Errorf("%w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return stdout.Bytes(), nil
}

// Try runs a program whose failure must not stop the work.
func Try(ctx context.Context, argv ...string) {
	if err := Run(ctx, argv...); err != nil {
		slog.Info(err.Error())
	}
}
