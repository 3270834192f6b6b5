package nics

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/ingot/ingot/agent/internal/netconfig/model"
)

var pciAddress = regexp.MustCompile(`[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]`)

// pciOf takes the last address on the way to a device, since virtio's sit below theirs.
func (h *Host) pciOf(link string) string {
	path, _ := filepath.EvalSymlinks(filepath.Join(h.dir, link))
	if found := pciAddress.FindAllString(path, -1); len(found) > 0 {
		return found[len(found)-1]
	}
	return ""
}

func (h *Host) taken(name string) (model.Card, bool) {
	at := slices.IndexFunc(h.inDPDK, func(card model.Card) bool { return card.Name == name })
	if at < 0 || h.Exists(name) {
		return model.Card{}, false
	}
	return h.inDPDK[at], true
}

// Card implements model.NICs.
func (h *Host) Card(name string) model.Card {
	if card, taken := h.taken(name); taken {
		return card
	}
	card := h.describe(name + "/device")
	card.Name = name
	card.MAC, _ = h.MAC(name)
	return card
}

func (h *Host) describe(device string) model.Card {
	card := model.Card{PCI: h.pciOf(device), Vendor: h.read(device, "vendor"), DeviceID: h.read(device, "device")}
	card.NumVFs, _ = strconv.Atoi(h.read(device, "sriov_numvfs"))
	card.TotalVFs, _ = strconv.Atoi(h.read(device, "sriov_totalvfs"))
	return card
}

// portSuffix is the part of a card's name that udev leaves out of its functions' names.
var portSuffix = regexp.MustCompile(`np\d+$`)

// VF implements model.NICs. A function that the kernel has no name for gets
// the one that udev usually gives, and no MAC address.
func (h *Host) VF(pf string, id int) model.Card {
	device := fmt.Sprintf("%s/device/virtfn%d", pf, id)
	card := h.describe(device)
	if names, _ := os.ReadDir(filepath.Join(h.dir, device, "net")); len(names) > 0 {
		card.Name = names[0].Name()
		card.MAC, _ = h.MAC(card.Name)
	}
	card.Name = cmp.Or(card.Name, fmt.Sprintf("%sv%d", portSuffix.ReplaceAllString(pf, ""), id))
	return card
}
