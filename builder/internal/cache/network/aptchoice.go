package network

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"hash/fnv"
	"io/fs"
	"maps"
	"slices"

	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/fetch/aptrepo"
)

// choice is the part of a repository that a step chose from, or could have.
// While that stays the same, so does all that the step installs.
type choice struct {
	Pins  string   `json:"pins,omitempty"`
	Lists []string `json:"lists"`
	// Wanted is the step's names, as tags.
	Wanted []byte `json:"wanted"`
	// Offered has a digest of the versions of each package that has or provides one of them.
	Offered map[string]string `json:"offered"`
}

// tag stands for a name. Any word of a hook may be a package, or a password, so
// it is too short to give the word away; a collision only costs a miss.
type tag [3]byte

func tagOf(name string) tag {
	hash := fnv.New32a()
	hash.Write([]byte(name))
	return tag(hash.Sum(nil)[1:])
}

// offer is one entry of a list.
type offer struct {
	name    string
	tags    []tag
	basic   bool
	version [8]byte
}

func offerOf(p aptrepo.Package) offer {
	version := sha256.Sum256([]byte(p.Arch + " " + p.Version + " " + p.Checksum))
	o := offer{name: p.Name, tags: []tag{tagOf(p.Name)}, basic: p.Basic, version: [8]byte(version[:])}
	for _, name := range aptrepo.Names(p.Provides) {
		o.tags = append(o.tags, tagOf(name))
	}
	return o
}

// aptState is what a build knows of the repositories' lists.
type aptState struct {
	// offers has the entries of each list that was read, by the index's digest and the list's path.
	offers map[[2]string][]offer
	// newer has today's digest for the lists that the image has in an older state.
	newer map[string]string
	// replayed has the choices of the steps that came from the cache, by the index's digest.
	replayed map[string][]*choice
}

// offered returns c.Offered as it is for an index, whose lists read visits.
func (a *aptState) offered(c *choice, index string, read func(list string, visit func(aptrepo.Package)) error) (map[string]string, error) {
	wanted := map[tag]bool{}
	for chunk := range slices.Chunk(c.Wanted[:len(c.Wanted)/len(tag{})*len(tag{})], len(tag{})) {
		wanted[tag(chunk)] = true
	}
	versions := map[string][][]byte{}
	for _, list := range c.Lists {
		offers, known := a.offers[[2]string{index, list}]
		if !known {
			if err := read(list, func(p aptrepo.Package) { offers = append(offers, offerOf(p)) }); err != nil {
				return nil, err
			}
			a.offers[[2]string{index, list}] = offers
		}
		for _, o := range offers {
			if o.basic || slices.ContainsFunc(o.tags, func(t tag) bool { return wanted[t] }) {
				versions[o.name] = append(versions[o.name], slices.Clone(o.version[:]))
			}
		}
	}
	offered := map[string]string{}
	for name, all := range versions {
		slices.SortFunc(all, bytes.Compare)
		offered[name] = fmt.Sprintf("%.8x", sha256.Sum256(bytes.Join(all, nil)))
	}
	return offered, nil
}

// choose reads the lists in the image. It returns nil if any change must count.
func (a *aptState) choose(image fs.FS, lists string, wanted *wantedPackages) *choice {
	release := aptrepo.KeptRelease(image, lists)
	if wanted.any || release == nil {
		return nil
	}
	c := &choice{Pins: release.Pins, Wanted: wanted.tags}
	c.Lists = slices.DeleteFunc(release.Lists(), func(list string) bool { return aptrepo.KeptList(image, lists, list) == "" })
	// apt keeps no file for an empty list, which may yet be filled.
	allLists := slices.Concat(c.Lists, release.EmptyLists())
	// Most steps install nothing, and reading the lists would be most of their time.
	for _, earlier := range a.replayed[release.Digest] {
		if bytes.Equal(earlier.Wanted, c.Wanted) && slices.Equal(earlier.Lists, allLists) {
			return earlier
		}
	}
	var err error
	c.Offered, err = a.offered(c, release.Digest, func(list string, visit func(aptrepo.Package)) error {
		file, err := image.Open(aptrepo.KeptList(image, lists, list))
		if err != nil {
			return err
		}
		defer file.Close()
		return aptrepo.Scan(file, visit)
	})
	if c.Lists = allLists; err != nil {
		return nil
	}
	return c
}

// changes names the packages of a step's choice that the repository now offers otherwise.
func (a *aptState) changes(step *Step, r request, stored source) (causes []buildrecord.Cause) {
	ctx, client := context.Background(), r.client(step)
	release, err := aptrepo.FetchRelease(ctx, client, r.URL)
	var offered map[string]string
	if err == nil {
		offered, err = a.offered(stored.Choice, release.Digest, func(list string, visit func(aptrepo.Package)) error {
			return release.Fetch(ctx, client, r.URL, list, visit)
		})
	}
	if err != nil || release.Pins != stored.Choice.Pins {
		return []buildrecord.Cause{{Kind: buildrecord.IndexChanged, Name: stored.Name}}
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(offered)), maps.Keys(stored.Choice.Offered))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if offered[name] != stored.Choice.Offered[name] {
			causes = append(causes, buildrecord.Cause{Kind: buildrecord.PackageChanged, Name: name})
		}
	}
	return causes
}
