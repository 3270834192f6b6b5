package builder_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/ingot/ingot/builder"
)

// This example needs a Debian mirror, so go test only compiles it.
func ExampleBuild() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	options := builder.Options{
		Name:     "out/web",
		Elements: []string{"debian", "vm", "block-device-efi"},
		Packages: []string{"nginx"},
		Env:      append(os.Environ(), "DIB_RELEASE=trixie"),
	}
	result, err := builder.Build(ctx, options, func(event builder.Event) {
		switch event.Kind {
		case builder.StepFinished:
			fmt.Printf("%s: %s, cached: %t\n", event.Text, event.Elapsed, event.Cached)
		case builder.Warning:
			fmt.Println("warning:", event.Text)
		}
	})
	if hook, failed := errors.AsType[*builder.HookError](err); failed {
		log.Fatalf("%s of %s ended with status %d", hook.Hook, hook.Element, hook.Status)
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Outputs)
}

func ExampleWritePlan() {
	options := builder.Options{Elements: []string{"debian", "vm"}}
	warnings, err := builder.WritePlan(os.Stdout, options, "json")
	if err != nil {
		log.Fatal(err)
	}
	for _, warning := range warnings {
		log.Print(warning)
	}
}
