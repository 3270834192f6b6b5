package worker

// coverGRUB runs before each hook, since the one before may have installed GRUB.
func (b *build) coverGRUB() (changed bool, err error) { return b.shims.Cover() }

// cleanUp runs cleanup.d. Its hooks may pack the image as a ramdisk, so they see
// GRUB's own tools unless the image is to be a disk that boots.
func (b *build) cleanUp() error {
	phase := b.phase("cleanup")
	if !b.plan.Has("bootloader") {
		if err := b.shims.Uncover(); err != nil {
			return err
		}
		phase.BeforeHook = nil
	}
	if err := b.runner.Run(phase); err != nil {
		return err
	}
	return b.shims.Uncover()
}
