package cache

import "time"

// unscanned are the steps that have started since the tree was last scanned.
// Hooks on the host run with no scan between them, so a file's change time has
// to tell which of them wrote it.
type unscanned []startedStep

type startedStep struct {
	name  string
	since int64
}

func (u *unscanned) add(step string) { *u = append(*u, startedStep{step, time.Now().UnixNano()}) }

func (u *unscanned) authorOf(changeTime int64) (step string) {
	for i, s := range *u {
		if i == 0 || s.since <= changeTime {
			step = s.name
		}
	}
	return step
}

// Authors maps the path of each regular file to the step that last wrote its
// content, as of List. Call it before Finish.
func (c *Cache) Authors() map[string]string {
	if c == nil {
		return nil
	}
	return c.tree.Authors()
}
