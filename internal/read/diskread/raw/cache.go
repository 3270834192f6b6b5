package raw

import "sync"

const generationSize = 16 << 20

// Cache keeps recently used blocks in two generations of 16 MiB each. The
// zero value is ready, and safe for concurrent use.
type Cache struct {
	mu         sync.Mutex
	young, old map[int64]Bytes
	size       int
}

// Get returns the block with a key, calling load if it is not kept.
func (c *Cache) Get(key int64, load func() Bytes) Bytes {
	c.mu.Lock()
	b, young := c.young[key]
	old, kept := c.old[key]
	c.mu.Unlock()
	if young {
		return b
	}
	if b = old; !kept {
		b = load()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young == nil || c.size > generationSize {
		c.old, c.young, c.size = c.young, map[int64]Bytes{}, 0
	}
	const overhead = 64
	c.young[key] = b
	c.size += cap(b) + overhead
	return b
}
