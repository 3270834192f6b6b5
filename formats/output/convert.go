package output

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/ingot/ingot/formats/internal/file/qemuimg"
)

// qemuOptions shares --qemu-img-options out among formats: each takes those it
// knows, and one that none knows is a mistake.
type qemuOptions struct {
	all, taken qemuimg.Options
	// offered is set once a format that has options is planned. Without one
	// the options are ignored, as scripts pass them whatever the type.
	offered bool
}

func (q *qemuOptions) take(options ...qemuimg.Option) {
	q.taken, q.offered = append(q.taken, options...), true
}

func (q *qemuOptions) checkAllTaken() error {
	left := slices.DeleteFunc(slices.Clone(q.all), func(o qemuimg.Option) bool { return slices.Contains(q.taken, o) })
	if !q.offered || len(left) == 0 {
		return nil
	}
	return fmt.Errorf("--qemu-img-options: no chosen type takes %s; `qemu-img create -f TYPE -o help` lists the options", left)
}

// planQemuImg plans a format that only qemu-img writes.
func planQemuImg(r *request) (writer, error) {
	conversion, err := r.conversion("-t " + r.format)
	if err != nil {
		return writer{}, err
	}
	return r.convertWith(conversion)
}

// conversion takes the options that qemu-img knows for the format.
func (r *request) conversion(purpose string) (qemuimg.Conversion, error) {
	c := qemuimg.Conversion{Format: r.format}
	err := qemuimg.Require(purpose)
	var keys []string
	if err == nil && len(r.qemu.all) > 0 {
		keys, err = qemuimg.Keys(context.Background(), r.format)
	}
	if err != nil {
		r.qemu.take(r.qemu.all...) // unchecked, so not called unknown
		return c, err
	}
	for _, o := range r.qemu.all {
		if slices.Contains(keys, o.Key) {
			c.Options = append(c.Options, o)
		}
	}
	r.qemu.take(c.Options...)
	return c, nil
}

func (r *request) convertWith(c qemuimg.Conversion) (writer, error) {
	if err := c.Check(context.Background()); err != nil {
		if len(c.Options) > 0 {
			return writer{}, fmt.Errorf("-t %s with --qemu-img-options %s: %w", c.Format, c.Options, err)
		}
		return writer{}, fmt.Errorf("-t %s: %w", c.Format, err)
	}
	return writer{fill: func(ctx context.Context, file *os.File, in input) error {
		raw, err := in.raw(ctx)
		if err != nil {
			return err
		}
		return c.Write(ctx, file, raw, r.WorkDir, in.progress)
	}}, nil
}
