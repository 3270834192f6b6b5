// Command bench compares the qcow2 writer with qemu-img on a raw disk. Each
// conversion is a process of its own, so the kernel's figures for CPU time and
// peak memory are its alone.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/ingot/ingot/formats/internal/sparse"
	"github.com/ingot/ingot/formats/qcow2"
	"github.com/ingot/ingot/internal/host/hosttool"
)

const (
	mib          = 1 << 20
	hugeDiskSize = 100 << 30
)

var compressions = map[string]qcow2.Compression{"zlib": qcow2.Deflate, "zstd": qcow2.Zstd}

func main() {
	err := errors.New("usage: bench RAW-IMAGE")
	switch args := os.Args[1:]; {
	case len(args) == 1:
		err = compare(args[0])
	case len(args) == 4 && args[0] == "convert":
		err = convert(args[1], args[2], args[3])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func withFiles(from, to string, act func(source, target *os.File) error) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	return errors.Join(act(source, target), target.Close())
}

func convert(compression, raw, image string) error {
	return withFiles(raw, image, func(disk, out *os.File) error {
		return qcow2.Write(context.Background(), out, disk, qcow2.Options{Compression: compressions[compression]})
	})
}

// spread scatters a disk's data evenly over a huge one, which makes for many
// more tables than growing it would.
func spread(disk, huge *os.File) error {
	data, err := sparse.Scan(disk, mib)
	if err != nil {
		return err
	}
	stride, next := max(hugeDiskSize/max(data.Total(), mib), 1)*mib, int64(0)
	err = data.Each(context.Background(), disk, mib, nil, func(_ int64, piece []byte) error {
		_, err := huge.WriteAt(piece, next)
		next += stride
		return err
	})
	return errors.Join(err, huge.Truncate(hugeDiskSize))
}

func compare(raw string) error {
	raw, err := filepath.Abs(raw)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "bench-qcow2-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	// This also brings the image into the page cache, for both writers.
	huge := filepath.Join(scratch, "huge.raw")
	if err := withFiles(raw, huge, spread); err != nil {
		return err
	}
	load, _ := os.ReadFile("/proc/loadavg")
	fmt.Printf("%d cores, load %.4s\n", runtime.NumCPU(), load)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "writer\twall s\tCPU s\tsize MiB\tpeak MiB\tagainst qemu-img")
	return fillTable(table, raw, huge, filepath.Join(scratch, "out.qcow2"))
}

func fillTable(table io.Writer, raw, huge, image string) error {
	for _, compression := range []string{"zlib", "zstd"} {
		theirs, err := measure(raw, image, "qemu-img", "convert", "-c", "-f", "raw", "-O", "qcow2", "-o", "compression_type="+compression)
		if err != nil {
			return err
		}
		ours, err := measure(raw, image, "/proc/self/exe", "convert", compression)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "qemu-img %s\t%s\t\n", compression, theirs)
		fmt.Fprintf(table, "ingot %s\t%s\t%.1fx by wall, %.1fx by CPU, size %+.1f%%\n", compression, ours,
			theirs.wall/ours.wall, theirs.cpu/ours.cpu, 100*(ours.size/theirs.size-1))
	}
	ours, err := measure(huge, image, "/proc/self/exe", "convert", "zlib")
	if err == nil {
		fmt.Fprintf(table, "ingot zlib, spread over 100 GiB\t%s\t\n", ours)
	}
	return err
}

type figures struct{ wall, cpu, size, peak float64 }

func (f figures) String() string {
	return fmt.Sprintf("%.1f\t%.1f\t%.1f\t%.0f", f.wall, f.cpu, f.size, f.peak)
}

// measure runs one conversion, and has qemu-img judge the result.
func measure(raw, image, program string, args ...string) (figures, error) {
	defer os.Remove(image)
	cmd, start := exec.Command(program, append(args, raw, image)...), time.Now()
	if _, err := hosttool.Run(context.Background(), cmd); err != nil {
		return figures{}, err
	}
	wall, state := time.Since(start), cmd.ProcessState
	for _, verdict := range [][]string{{"check", image}, {"compare", "-f", "raw", "-F", "qcow2", raw, image}} {
		if _, err := hosttool.Run(context.Background(), exec.Command("qemu-img", verdict...)); err != nil {
			return figures{}, err
		}
	}
	info, err := os.Stat(image)
	if err != nil {
		return figures{}, err
	}
	return figures{
		wall: wall.Seconds(),
		cpu:  (state.UserTime() + state.SystemTime()).Seconds(),
		size: float64(info.Size()) / mib,
		peak: float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024,
	}, nil
}
