package builder

import (
	"github.com/ingot/ingot/builder/internal/finish/selinux"
	"github.com/ingot/ingot/formats/tree"
)

// scanAndLabel lists the finished image, with SELinux labels if it needs them.
func (b *build) scanAndLabel() (*tree.Tree, error) {
	policy, err := selinux.Load(root, b.report.Warn)
	if err != nil {
		return nil, err
	}
	if policy == nil {
		return tree.Scan(rootDir)
	}
	disk := b.layout
	if !b.outputs.NeedsDisk() {
		disk = nil
	}
	var t *tree.Tree
	err = b.report.Step("label files for SELinux", "", func() (err error) {
		if err = selinux.Prepare(root, disk); err != nil {
			return err
		}
		if t, err = tree.Scan(rootDir); err != nil {
			return err
		}
		return policy.Label(t, disk)
	})
	return t, err
}
