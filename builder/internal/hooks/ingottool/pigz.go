package ingottool

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/klauspost/pgzip"
)

// Pigz compresses a file or standard input to standard output, on all cores.
// An image's mkinitramfs borrows it, and needs no more of the real program.
func Pigz(args []string) int {
	// Within 2% of the size that gzip gives by default.
	level, input := 8, os.Stdin
	for _, arg := range args {
		if arg == "-c" || arg == "-n" {
			continue
		}
		if !strings.HasPrefix(arg, "-") {
			file, err := os.Open(arg)
			if err != nil {
				return pigzFailed(err)
			}
			defer file.Close()
			input = file
			continue
		}
		number, err := strconv.Atoi(arg)
		if level = -number; err != nil {
			return pigzFailed(fmt.Errorf("this stand-in does not take %s", arg))
		}
	}
	writer, err := pgzip.NewWriterLevel(os.Stdout, level)
	if err == nil {
		_, err = io.Copy(writer, input)
	}
	if err == nil {
		err = writer.Close()
	}
	if err != nil {
		return pigzFailed(err)
	}
	return 0
}

func pigzFailed(err error) int {
	fmt.Fprintln(os.Stderr, "pigz:", err)
	return 1
}
