package output

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/ingot/ingot/formats/internal/file/qcow"
	"github.com/ingot/ingot/formats/internal/file/qemuimg"
	"github.com/ingot/ingot/formats/internal/file/vhd"
)

func planRaw(*request) (writer, error) {
	return writer{fill: func(ctx context.Context, file *os.File, in input) error {
		return in.disk.WriteRaw(ctx, file, in.progress)
	}}, nil
}

func planVHD(r *request) (writer, error) {
	return writer{fill: func(ctx context.Context, file *os.File, in input) error {
		return vhd.Write(ctx, file, in.disk, r.Time, in.progress)
	}}, nil
}

func planQcow2(r *request) (writer, error) {
	options, foreign, err := qcow2Options(r.qemu.all)
	if err != nil {
		r.qemu.take(r.qemu.all...)
		return writer{}, fmt.Errorf("--qemu-img-options: %w", err)
	}
	if len(foreign) > 0 {
		if w, needed, err := planQcow2Fallback(r, foreign); needed {
			return w, err
		}
	}
	r.qemu.take(slices.DeleteFunc(slices.Clone(r.qemu.all), func(o qemuimg.Option) bool { return slices.Contains(foreign, o) })...)
	if r.Uncompressed {
		options.Compression = qcow.None
	}
	return writer{remembers: options.CanRemember(), fill: func(ctx context.Context, file *os.File, in input) (err error) {
		options.Progress, options.Store, options.Key = in.progress, in.store, in.key
		if in.disk == nil {
			*in.identity, err = qcow.Recall(ctx, file, options)
		} else {
			*in.identity, err = qcow.Write(ctx, file, in.disk, options)
		}
		return err
	}}, nil
}

// planQcow2Fallback hands qcow2 to qemu-img, unless the options that our
// writer lacks are all meant for other formats.
func planQcow2Fallback(r *request, foreign qemuimg.Options) (w writer, needed bool, err error) {
	conversion, err := r.conversion(fmt.Sprintf("--qemu-img-options %s", foreign))
	foreign = slices.DeleteFunc(slices.Clone(foreign), func(o qemuimg.Option) bool { return !slices.Contains(conversion.Options, o) })
	if err != nil || len(foreign) == 0 {
		return writer{}, err != nil, err
	}
	conversion.Compress = !r.Uncompressed
	converter, err := r.convertWith(conversion)
	return writer{fill: func(ctx context.Context, file *os.File, in input) error {
		in.log(fmt.Sprintf("Converting with qemu-img, which is slower, because of the option %s", foreign))
		return converter.fill(ctx, file, in)
	}}, true, err
}

// qcow2Options sorts out the options that our writer has.
func qcow2Options(all qemuimg.Options) (options qcow.Options, foreign qemuimg.Options, err error) {
	for _, o := range all {
		switch strings.ToLower(o.String()) {
		case "compat=0.10", "compat=v2":
			options.Version = 2
		case "compression_type=zstd":
			options.Compression = qcow.Zstd
		case "compat=1.1", "compat=v3", "compression_type=zlib",
			"preallocation=off", "lazy_refcounts=off", "extended_l2=off", "refcount_bits=16":
			// The defaults.
		default:
			switch o.Key {
			case "compat":
				return options, nil, fmt.Errorf("%s is unknown; use compat=0.10 or compat=1.1", o)
			case "compression_type":
				return options, nil, fmt.Errorf("%s is unknown; use zlib or zstd, or -u for none", o)
			case "cluster_size":
				if options.ClusterSize = parseClusterSize(o.Value); options.ClusterSize == 0 {
					return options, nil, fmt.Errorf("%s is not a size such as 64k or 2M", o)
				}
			default:
				foreign = append(foreign, o)
			}
		}
	}
	return options, foreign, options.Validate()
}

// parseClusterSize reads a size as qemu-img does, or returns 0.
func parseClusterSize(text string) int64 {
	text = strings.ToLower(text)
	number := strings.TrimRight(text, "bkm")
	unit := map[string]float64{"": 1, "b": 1, "k": 1 << 10, "m": 1 << 20}[text[len(number):]]
	value, err := strconv.ParseFloat(number, 64)
	if size := value * unit; err == nil && size >= 1 && size < 1<<40 {
		return int64(size)
	}
	return 0
}
