package mkfs

import "fmt"

const outputBuffer = 1 << 20

// Output writes into a job's volume, and joins neighbouring writes.
// It keeps its first error for Flush.
type Output struct {
	job     *Job
	start   int64
	pending []byte
	err     error
}

// Output returns a writer for the job's metadata.
func (j *Job) Output() *Output { return &Output{job: j} }

// Put writes data, which the caller may then reuse.
func (o *Output) Put(offset int64, data []byte) {
	if offset != o.start+int64(len(o.pending)) || len(o.pending)+len(data) > outputBuffer {
		_ = o.Flush()
		o.start = offset
	}
	o.pending = append(o.pending, data...)
}

// Flush writes what is pending, and returns the first error so far.
func (o *Output) Flush() error {
	switch end := o.start + int64(len(o.pending)); {
	case o.err != nil:
	case end > o.job.Size:
		o.err = fmt.Errorf("a write ends at byte %d of %d", end, o.job.Size)
	default:
		_, o.err = o.job.Volume.WriteAt(o.pending, o.start)
	}
	o.pending = o.pending[:0]
	return o.err
}

// Err returns the first error so far.
func (o *Output) Err() error { return o.err }
