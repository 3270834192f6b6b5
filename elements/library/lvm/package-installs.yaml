lvm2:
